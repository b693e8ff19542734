/** Builds `dist`. Each file in `build/` makes one part of it, and `third-party.ts` must sort last. */
import { readdirSync, rmSync } from 'node:fs';

rmSync('dist', { recursive: true, force: true });
for (const step of readdirSync(new URL('build', import.meta.url)).sort()) await import(`./build/${step}`);
