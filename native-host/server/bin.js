// Checks the Node version and enables the compile cache before the host's bundle is parsed.
if (Number.parseInt(process.versions.node, 10) < 26) {
  console.error(`The host needs Node 26 or later, and ${process.execPath} is ${process.version}. Correct nodePath.`);
  process.exit(1);
}
const modules = process.getBuiltinModule('node:module');
modules.enableCompileCache();
modules.createRequire(import.meta.url)('./host/main.cjs');
