/** Maps stack frames to original source positions. The page controls every URL here, so `load` must guard requests. */
import { AnyMap, originalPositionFor, type TraceMap } from '@jridgewell/trace-mapping';
import { getErrorMessage } from '../protocol/errors.ts';

export interface LoadedResource {
  /** The final URL after any redirects. */
  url: string;
  text: string;
  /** The response's SourceMap header. */
  mapUrl?: string;
}

const MAX_SCRIPTS = 12;
const STACK_FRAME_PATTERN = /^(.*?)(https?:\/\/\S+):(\d+):(\d+)$/;
/** The comment may be at the end of a minified line. */
const MAP_COMMENT = /\/\/[#@] ?sourceMappingURL=([^\s'"`]+)[ \t]*$/gm;

export class SourceMaps {
  /** Why a script's frames were not mapped, by script URL. A script without a map has no entry. */
  readonly problems = new Map<string, string>();
  readonly #maps = new Map<string, Promise<TraceMap | undefined>>();
  readonly #load: (url: URL, resourceKind: 'script' | 'map') => Promise<LoadedResource | undefined>;

  /** `load` resolves to undefined for a URL that it skips, and throws if the fetch fails. */
  constructor(load: (url: URL, resourceKind: 'script' | 'map') => Promise<LoadedResource | undefined>) {
    this.#load = load;
  }

  async rewrite(stack: string): Promise<string> {
    return (await Promise.all(stack.split('\n').map((frame) => this.#rewriteFrame(frame)))).join('\n');
  }

  async #rewriteFrame(frame: string): Promise<string> {
    const [, name, script, line, column] = STACK_FRAME_PATTERN.exec(frame) ?? [];
    if (!script) return frame;
    try {
      if (!this.#maps.has(script) && this.#maps.size >= MAX_SCRIPTS)
        throw new Error(`Only ${MAX_SCRIPTS} scripts are mapped at once`);
      if (!this.#maps.has(script)) this.#maps.set(script, this.#loadSourceMap(new URL(script)));
      const map = await this.#maps.get(script);
      // Columns are 1-based in stacks, and 0-based in source maps.
      const position = map && originalPositionFor(map, { line: Number(line), column: Number(column) - 1 });
      if (!position?.source) return frame;
      return `${name}${position.source.replace(/\s/g, ' ').slice(0, 500)}:${position.line}:${position.column + 1}`;
    } catch (error) {
      this.problems.set(script, error instanceof SyntaxError ? 'Its source map is not JSON' : getErrorMessage(error));
      return frame;
    }
  }

  async #loadSourceMap(address: URL): Promise<TraceMap | undefined> {
    const script = await this.#load(address, 'script');
    const mapReference = script?.mapUrl ?? [...(script?.text.matchAll(MAP_COMMENT) ?? [])].at(-1)?.[1];
    if (!script || !mapReference) return undefined;
    const url = new URL(mapReference, script.url);
    const map =
      url.protocol === 'data:' ? { ...script, text: await (await fetch(url)).text() } : await this.#load(url, 'map');
    // The format allows a first line that keeps a map from being run as a script.
    return map && AnyMap(map.text.replace(/^\)\]\}.*\n/, ''), map.url);
  }
}

/** Whether a URL has a script's file extension. Refetching anything else, such as a page, might repeat side effects. */
export function isScriptPath({ pathname }: URL): boolean {
  return /\.([cm]?[jt]sx?|vue|svelte)$/.test(pathname);
}
