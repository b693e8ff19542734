#!/usr/bin/env node
// Separate from the bundle and in old syntax, so that any Node version reaches the version check.
if (Number.parseInt(process.versions.node, 10) < 26) {
  console.error(`reynard needs Node 26 or later, and this is ${process.version}.`);
  process.exit(1);
}
const modules = process.getBuiltinModule('node:module');
modules.enableCompileCache();
modules.createRequire(import.meta.url)('./cli/main.cjs');
