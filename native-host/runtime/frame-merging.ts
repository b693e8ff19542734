/** Merges a tab's serialized documents, substituting frame text and refs for their markers. */
import { MARK_PATTERN, REF_MARK, type ReadFormat, type SerializedDocument } from '../protocol/page.ts';

/** The caller's access to a tab's documents. */
export interface FrameSource<Doc> {
  format: ReadFormat;
  getDocuments(): Iterable<Doc>;
  serialize(doc: Doc): Promise<SerializedDocument>;
  /** Returns the text to substitute for each of the element `ids` of `doc`. */
  formatRefs(doc: Doc, ids: number[]): string[];
  /** Calls `read` for the child frame `doc`, or returns a placeholder if that frame cannot be read. */
  readFrame(doc: Doc, read: () => Promise<string>): Promise<string>;
}

const EMPTY_FRAME = /^.*<frame>\n *\n *<\/frame>(\n|$)/gm;
const MAX_FRAME_DEPTH = 12;

/** Serializes `root` and its descendant frames. Each document is read at most once. */
export function mergeFrames<Doc extends { id: string; frame: number }>(
  root: Doc,
  source: FrameSource<Doc>,
): Promise<SerializedDocument> {
  const visited = new Set([root]);

  async function readDocument(doc: Doc, depth: number): Promise<SerializedDocument> {
    const serialized = await source.serialize(doc);
    const { text, ids, frames } = serialized;
    // Allocated before the frames are read, so that refs do not depend on the order of the frames' replies.
    const refs = source.formatRefs(doc, ids);
    const frameTexts = await Promise.all(
      frames.map(({ key }) => {
        const child = [...source.getDocuments()].find(({ id, frame }) => frame !== 0 && (id === key || frame === key));
        if (!child || visited.has(child) || depth >= MAX_FRAME_DEPTH) return '(not loaded)';
        visited.add(child);
        return source.readFrame(child, async () => (await readDocument(child, depth + 1)).text);
      }),
    );
    // Escapes page text that has the syntax of a ref.
    const escapedText =
      source.format === 'snapshot' || source.format === 'interactive' ? text.replace(/\[(e\d+)\]/g, '[$1\\]') : text;
    const mergedText = escapedText.replace(
      MARK_PATTERN,
      (_mark, kind, index) => (kind === REF_MARK ? refs : frameTexts)[index] ?? '',
    );
    return { ...serialized, text: frames.length ? mergedText.replace(EMPTY_FRAME, '').trimEnd() : mergedText };
  }
  return readDocument(root, 0);
}
