/** The licences of the bundled packages. */
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { bundledPackageDirectories } from './bundled-packages.ts';

const notices = [...bundledPackageDirectories].sort().map((directory) => {
  const { name, version, license } = JSON.parse(readFileSync(`${directory}/package.json`, 'utf8'));
  const texts = readdirSync(directory)
    .filter((fileName) => /^(licen[sc]e|notice)/i.test(fileName))
    .map((fileName) => readFileSync(`${directory}/${fileName}`, 'utf8').trim());
  return [`${name} ${version} (${license})`, ...texts].join('\n\n');
});
writeFileSync('dist/THIRD-PARTY.txt', `${notices.join(`\n\n${'-'.repeat(80)}\n\n`)}\n`);
