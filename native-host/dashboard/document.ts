/** The page's HTML. It contains no data, and its CSP allows only its own script and style. */
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { getDistPath } from '../os/paths.ts';

// An HTML parser drops carriage returns before the browser computes the hash.
const readBuiltAsset = (name: string): string =>
  readFileSync(getDistPath('dashboard', name), 'utf8').replaceAll('\r\n', '\n');
const getCspHash = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;

export function buildPageDocument(): { html: string; policy: string } {
  const [script, style] = [readBuiltAsset('page.js'), readBuiltAsset('page.css')];
  return {
    html: `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Reynard dashboard</title>
<link rel="icon" href="data:,">
<style>${style}</style>
<script type="module">${script}</script>
<body></body>
</html>`,
    policy: [
      "default-src 'none'",
      `script-src ${getCspHash(script)}`,
      `style-src ${getCspHash(style)}`,
      'img-src data:',
      "connect-src 'self'",
      "base-uri 'none'",
      "form-action 'none'",
      "frame-ancestors 'none'",
      "require-trusted-types-for 'script'",
    ].join('; '),
  };
}
