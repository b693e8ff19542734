/** The card's view model. `block` comes from a stored log that other plugins may edit, so it can have any shape. */
import type { Attachment } from '../channel.ts';

export interface CardView {
  state: 'running' | 'failed' | 'empty' | 'done';
  /** The reply text that the model received. */
  text: string;
  pictures: Attachment[];
}

const MAX_TEXT_LENGTH = 2000;
const MAX_SCREENSHOTS = 8;

const getField = (value: unknown, name: string): unknown => Object(value)[name];
const toArray = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

export function getCardView(block: unknown): CardView {
  try {
    if (getField(block, 'kind') !== 'tool-result')
      return { state: getField(block, 'callId') ? 'running' : 'empty', text: '', pictures: [] };
    const content = toArray(getField(block, 'content'));
    const text = content
      .map((part) => getField(part, 'text'))
      .filter((part) => typeof part === 'string')
      .join('\n')
      .slice(0, MAX_TEXT_LENGTH);
    if (getField(block, 'isError')) return { state: 'failed', text, pictures: [] };
    // A call from code mode has no `meta`, and at most image blocks.
    const candidates =
      getField(getField(block, 'meta'), 'pictures') ?? content.map((part) => getField(part, 'attachment'));
    const screenshots = toArray(candidates).flatMap(parseAttachment).slice(0, MAX_SCREENSHOTS);
    return { state: screenshots.length ? 'done' : 'empty', text, pictures: screenshots };
  } catch {
    return { state: 'empty', text: '', pictures: [] };
  }
}

function parseAttachment(value: unknown): Attachment[] {
  const { attachmentId, mediaType, bytes, width, height } = Object(value);
  const isValid =
    [attachmentId, mediaType].every((part) => typeof part === 'string') &&
    [bytes, width, height].every((part) => Number.isInteger(part) && part > 0);
  return isValid ? [{ attachmentId, mediaType, bytes, width, height }] : [];
}
