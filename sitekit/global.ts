/** The sitekit as a classic script, which defines `WebMCP`. */
import { WebMCP } from './index.ts';

Object.assign(globalThis, { WebMCP });
