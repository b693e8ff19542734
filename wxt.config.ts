import { defineConfig } from 'wxt';
import { GECKO_ADDON_ID } from './native-host/protocol/extension.ts';

/** A public key only. It fixes Chromium's extension id, which a native host must name before the browser starts. */
const CHROMIUM_KEY =
  'MIIBIjANBgkqhkiG9w0BAQEFAAOCAQ8AMIIBCgKCAQEAnO1yS4RSp6JtHCei4Bz10oCiKxFnwmwPbDBLDxoMyVVJ1DRApZhVXNp4873oBWIBtdZ+RRlKl1NWQQLWbBN9+PafuCpBRJbf18uaBEG2rgApAcWTL+nab9pZJbIPb2LszUPqxda8YLV5UQRkpWPWh7z+BxiL7T2r80bmbBN6bMz/0PlAu+uP0Bh0TuWZpDBiRo9lJ3kUxsw6KRk3sUj+LtCwF4bJryYaeCm7dAVEYa2QXqOnGHd/a784qTPIPY53Lx82ooYpd+95n04y8oZ3Dje47SFD5t9XU1kraSZyORm45TYmN365BPTO99I3ApRDbM2ZqMvwZxGOeYQpmUX4HQIDAQAB';

// The manifest lists no content scripts: the host adds them to the copy that it loads into its own browsers.
export default defineConfig({
  srcDir: 'extension',
  publicDir: 'extension/public',
  outDir: 'dist/extension',
  outDirTemplate: '{{browser}}',
  manifestVersion: 3,
  imports: false,
  vite: () => ({ build: { modulePreload: false } }),
  manifest: ({ browser }) => ({
    name: 'Reynard',
    description: 'Lets an AI agent read and operate pages, see their errors and call their WebMCP tools.',
    permissions: [
      'nativeMessaging',
      'webNavigation',
      'scripting',
      'storage',
      'webRequest',
      ...(browser === 'firefox' ? [] : ['debugger']),
    ],
    host_permissions: ['<all_urls>'],
    ...(browser === 'firefox'
      ? {
          browser_specific_settings: {
            gecko: {
              id: GECKO_ADDON_ID,
              strict_min_version: '128.0',
              data_collection_permissions: { required: ['none'] },
            },
          },
        }
      : { key: CHROMIUM_KEY }),
  }),
});
