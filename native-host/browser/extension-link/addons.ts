/** The add-ons of a launch: a private copy of our extension, and the operator's own. */
import { cpSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { getDistPath } from '../../os/paths.ts';
import type { Engine } from '../engine.ts';

/** Copies the extension and registers content scripts for every document, which an operator's browser never has. */
export function stageExtension(family: Engine['family'], outputDirectory: string): string {
  cpSync(getDistPath('extension', family === 'gecko' ? 'firefox' : 'chrome'), outputDirectory, { recursive: true });
  const contentScriptDefaults = {
    matches: ['<all_urls>'],
    run_at: 'document_start',
    all_frames: true,
    match_about_blank: true,
    match_origin_as_fallback: true,
  };
  const content_scripts = [
    { ...contentScriptDefaults, js: ['page.js'] },
    // Gecko hooks the console from the isolated world, where the page cannot detect the hook.
    ...(family === 'chromium' ? [{ ...contentScriptDefaults, js: ['page-world.js'], world: 'MAIN' }] : []),
  ];
  const manifestPath = join(outputDirectory, 'manifest.json');
  // The popup, the panel and their permissions are for an operator's own browser.
  const authenticationPermissions = family === 'chromium' ? ['webRequest', 'webRequestAuthProvider'] : [];
  const supervisedOverrides = {
    permissions: ['nativeMessaging', 'webNavigation', ...authenticationPermissions],
    action: undefined,
    devtools_page: undefined,
  };
  const builtManifest = JSON.parse(readFileSync(manifestPath, 'utf8'));
  writeFileSync(manifestPath, JSON.stringify({ ...builtManifest, ...supervisedOverrides, content_scripts }));
  return outputDirectory;
}

/** The reason that the add-on at `path` cannot be loaded, or undefined if it is valid. */
export function getAddonProblem(path: string): string | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return 'the directory does not exist';
  if (!stats.isDirectory()) return 'it is a packed file; unzip it and name the directory';
  const manifestPath = join(path, 'manifest.json');
  if (!statSync(manifestPath, { throwIfNoEntry: false })) return 'the directory has no manifest.json';
  // Browsers allow comments in a manifest, so it need not parse as JSON.
  const version = /"manifest_version"\s*:\s*(\d+)/.exec(readFileSync(manifestPath, 'utf8'))?.[1];
  return version === '3' ? undefined : `it is not Manifest V3 (manifest_version is ${version ?? 'missing'})`;
}
