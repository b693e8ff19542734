/** Receives files in chunks, and assigns them to a file input. */
import { ReynardError } from '../../../native-host/protocol/errors.ts';
import type { PageMethods } from '../../../native-host/protocol/page.ts';
import { dispatchChangeEvents } from '../dom/properties.ts';
import { resolveElement } from '../extraction/refs.ts';
import { watchAction } from '../observers/settle.ts';
import { findField } from './fields.ts';

let stagedFiles: { name: string; type: string; parts: Uint8Array<ArrayBuffer>[] }[] = [];

export const acceptsFiles: PageMethods['takesFiles'] = ({ id }) => {
  stagedFiles = [];
  return findField(resolveElement(id), 'input[type=file]') !== undefined;
};

export const stageFile: PageMethods['stageFile'] = ({ index, name, type, base64 }) => {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let offset = 0; offset < bytes.length; offset++) bytes[offset] = binary.charCodeAt(offset);
  stagedFiles[index] ??= { name, type, parts: [] };
  stagedFiles[index].parts.push(bytes);
};

export const setFiles: PageMethods['setFiles'] = ({ id }) => {
  const files = stagedFiles.splice(0);
  const input = findField<HTMLInputElement>(resolveElement(id), 'input[type=file]');
  if (!input || input.disabled) throw new ReynardError('not-actionable', 'The file input is disabled.');
  if (files.length > 1 && !input.multiple) throw new ReynardError('bad-arguments', 'Expected a single file.');
  const transfer = new DataTransfer();
  for (const { name, type, parts } of files) transfer.items.add(new File(parts, name, { type }));
  watchAction(input);
  input.files = transfer.files;
  dispatchChangeEvents(input);
};
