// Sets up a checkout: packages, a build, a browser and, for the tests, DeepSeek Harness.
// It is plain JavaScript, so that an older Node reaches the version check.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, statSync } from 'node:fs';

if (Number.parseInt(process.versions.node, 10) < 26) {
  console.error(`Reynard needs Node 26 or later, and this is ${process.version}. Install it from https://nodejs.org.`);
  process.exit(1);
}

const isWindows = process.platform === 'win32';
const runCommand = (command, args, stdio = 'inherit') =>
  spawnSync(command, args, { stdio, shell: isWindows, env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' } })
    .status === 0;
const getModifiedTime = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

// `npm ci` also runs the build.
const isInstalled = getModifiedTime('node_modules/.package-lock.json') >= getModifiedTime('package-lock.json');
if (
  !runCommand(
    'npm',
    isInstalled ? ['run', '--silent', 'build'] : ['ci', '--include=dev', '--no-audit', '--no-fund', '--loglevel=error'],
  )
)
  process.exit(1);

if (process.argv.includes('--tests') && !runCommand('npm', ['run', '--silent', 'harness'])) process.exit(1);

const findEngines = () =>
  spawnSync('npm', ['run', '--silent', 'engines'], {
    encoding: 'utf8',
    shell: isWindows,
    stdio: ['ignore', 'pipe', 'inherit'],
  })
    .stdout.split(/\s+/)
    .filter(Boolean);

function runApt(...args) {
  const [command, ...rest] = [...(process.getuid?.() === 0 ? [] : ['sudo', '-n']), 'apt-get', '-qq', ...args];
  return process.platform === 'linux' && runCommand(command, rest, ['ignore', 'ignore', 'inherit']);
}

function exitWithCommand(command) {
  console.error(`A browser is missing. Run this, then try again:\n\n  ${command}\n`);
  process.exit(1);
}

const forTests = process.argv.includes('--tests');
const installedEngines = findEngines();
const requiredEngines = forTests ? ['chromium', 'firefox'] : installedEngines.length ? [] : ['chromium'];
const packages = requiredEngines
  .filter((engine) => !installedEngines.includes(engine))
  .map((engine) => (engine === 'firefox' ? 'firefox-esr' : engine));
if (!packages.length) process.exit(0);

// Ubuntu's browser packages install snaps, whose sandbox blocks native messaging.
if (existsSync('/etc/os-release') && /^ID="?ubuntu/m.test(readFileSync('/etc/os-release', 'utf8'))) {
  if (forTests) {
    console.error(
      'The tests need Chrome (google.com/chrome) and Firefox (packages.mozilla.org) as .deb packages, not snaps.',
    );
    process.exit(1);
  }
  console.log('Installing Camoufox and the libraries that it needs…');
  const libraries = 'libgtk-3-0t64 | libgtk-3-0, libasound2t64 | libasound2, libx11-xcb1';
  // Desktop installations already have these libraries. If one is still missing, the launch error names it.
  if (runApt('update')) runApt('satisfy', '-y', libraries);
  process.exit(runCommand('node', ['dist/reynard.js', 'install', 'camoufox']) ? 0 : 1);
}

console.log(`Installing ${packages.join(' and ')}…`);
if (!(runApt('update') && runApt('install', '-y', ...packages))) {
  const commands = {
    darwin: `brew install --cask ${packages.join(' ').replace('chromium', 'google-chrome').replace('-esr', '')}`,
    win32: `winget install ${packages.join(' ').replace('chromium', 'Google.Chrome').replace('firefox-esr', 'Mozilla.Firefox')}`,
  };
  exitWithCommand(commands[process.platform] ?? `sudo apt-get update && sudo apt-get install -y ${packages.join(' ')}`);
}
