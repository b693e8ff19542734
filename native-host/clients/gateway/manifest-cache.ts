/** Disk cache of a page's tool list, so that listing needs no browser. The confirmation check never reads it. */
import { createHash } from 'node:crypto';
import { mkdir, readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import { getStatePaths } from '../../os/paths.ts';
import { type SiteTool, SURFACES } from '../../protocol/webmcp.ts';
import { toSiteTool } from '../../runtime/webmcp/site-tools.ts';

export interface Manifest {
  digest: string;
  tools: SiteTool[];
  /** When `tools` was last read from the page, in epoch milliseconds. */
  at: number;
}

const toolLocationSchema = z.looseObject({ surface: z.enum(SURFACES), frame: z.string(), callable: z.boolean() });
const manifestSchema = z.object({ digest: z.string(), at: z.number(), tools: z.array(toolLocationSchema) });

export class ManifestCache {
  readonly #path: string;

  constructor(stateDir: string | undefined, url: string) {
    this.#path = join(
      getStatePaths(stateDir).dir,
      'manifests',
      `${createHash('sha256').update(url).digest('hex')}.json`,
    );
  }

  /** A missing or corrupt file is a cache miss. */
  async read(): Promise<Manifest | undefined> {
    try {
      const { tools, ...rest } = manifestSchema.parse(JSON.parse(await readFile(this.#path, 'utf8')));
      const toTool = ({ surface, frame, callable, ...tool }: (typeof tools)[number]): SiteTool | [] =>
        toSiteTool(tool, { surface, frame, callable }) ?? [];
      return { ...rest, tools: tools.flatMap(toTool) };
    } catch {
      return undefined;
    }
  }

  async write(manifest: Manifest): Promise<void> {
    await mkdir(dirname(this.#path), { recursive: true, mode: 0o700 });
    await writeFileAtomic(this.#path, JSON.stringify(manifest), { mode: 0o600 });
  }
}
