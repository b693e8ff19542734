import { createReadStream } from 'node:fs';
import { z } from 'zod';
import { describeSaved, type SavedFile } from '../guards/files.ts';
import { quote } from '../protocol/errors.ts';
import { type TraceInfo, Traces } from '../sessions/resources/traces.ts';
import { defineTool } from './tool.ts';

export interface TraceResult {
  /** The session's traces after the action. */
  traces: TraceInfo[];
  deleted?: string;
  /** Without `savePath`, the archive lasts only as long as the session. */
  archive?: { name: string; path: string };
  saved?: SavedFile;
}

export const trace = defineTool({
  name: 'camofox_trace',
  description: 'Playwright traces begun by camofox_open; download ends one. Not for errors: use camofox_console.',
  annotations: { destructiveHint: false, openWorldHint: false },
  writesTo: 'savePath',
  positionals: ['action', 'name'],
  input: z.strictObject({
    action: z.enum(['list', 'download', 'delete']).optional(),
    name: z.string().optional(),
    savePath: z.string().min(1).optional(),
    overwrite: z.boolean().optional(),
  }),

  async run({ action = 'list', name, savePath, overwrite }, call): Promise<TraceResult> {
    const { session } = call;
    const traces = session.getResource(Traces) ?? new Traces(session);
    if (action === 'list') return { traces: traces.all };
    if (action === 'delete') return { deleted: await traces.delete(name), traces: traces.all };
    if (savePath) session.files.writable(savePath, overwrite);
    call.progress({ progress: 0, message: 'Packing the trace' });
    const traceArchive = await traces.archive(name);
    const saved = savePath
      ? await session.files.save(savePath, createReadStream(traceArchive.path), overwrite, 0o600)
      : undefined;
    return { traces: traces.all, archive: { name: traceArchive.name, path: saved?.path ?? traceArchive.path }, saved };
  },

  render({ traces, deleted, archive, saved }) {
    if (deleted) return { head: `Deleted ${deleted}.` };
    if (!archive) {
      const lines = traces.map(
        ({ name, recording, bytes }) => `${name}: ${recording ? 'recording' : `${bytes} bytes`}`,
      );
      return { head: lines.join('\n') || 'No traces. Start one with camofox_open and trace: true.' };
    }
    const locationText = saved ? describeSaved(saved) : `It is at ${quote(archive.path, 4096)} until this session ends`;
    return {
      head: `${archive.name} has ended. ${locationText}.\nIt holds this session's cookies and typed text, so treat it like a password. View it with: npx playwright show-trace FILE`,
    };
  },
});
