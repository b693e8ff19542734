/** The tools that a site advertises in its well-known files. None of them is callable. */
import { fetchWithGuard } from '../../guards/fetch.ts';
import type { SiteTool } from '../../protocol/webmcp.ts';
import { keepNewest } from '../../runtime/keep-newest.ts';
import { isRecord, MAX_SITE_TOOLS, toSiteTool } from '../../runtime/webmcp/site-tools.ts';
import type { Session } from '../../sessions/session.ts';

const PATHS = ['/.well-known/webmcp', '/.well-known/mcp.json'];
const LIMITS = { maxBytes: 1_000_000, timeoutMs: 3000 };
const CACHE_TTL_MS = 600_000;
const MAX_CACHED_ORIGINS = 50;

export class WellKnownToolCache {
  readonly #session: Session;
  readonly #abortController = new AbortController();
  readonly #cache = new Map<string, { at: number; tools: Promise<SiteTool[]> }>();

  constructor(session: Session) {
    this.#session = session;
  }

  /** Never rejects: most sites have no such file. */
  getTools(url: string, refresh = false): Promise<SiteTool[]> {
    const origin = URL.parse(url)?.origin ?? '';
    const cached = this.#cache.get(origin);
    if (cached && !refresh && Date.now() - cached.at < CACHE_TTL_MS) return cached.tools;
    const tools = Promise.all(PATHS.map((path) => this.#fetchTools(origin + path).catch(() => []))).then((lists) =>
      lists.flat(),
    );
    this.#cache.set(origin, { at: Date.now(), tools });
    keepNewest(this.#cache, MAX_CACHED_ORIGINS);
    return tools;
  }

  close(): void {
    this.#abortController.abort();
  }

  async #fetchTools(url: string): Promise<SiteTool[]> {
    const { network } = this.#session.scope;
    const { status, body } = await fetchWithGuard(network, new URL(url), {
      ...LIMITS,
      signal: this.#abortController.signal,
    });
    const file: unknown = status === 200 ? JSON.parse(new TextDecoder().decode(body)) : undefined;
    const tools = isRecord(file) ? file.tools : file;
    return (Array.isArray(tools) ? tools : [])
      .slice(0, MAX_SITE_TOOLS)
      .flatMap((tool) => toSiteTool(tool, { surface: 'well-known', frame: 'top', callable: false }) ?? []);
  }
}
