/** Select and upload. */
import { readFile, stat } from 'node:fs/promises';
import { basename } from 'node:path';
import mime from 'mime';
import { ReynardError } from '../../protocol/errors.ts';
import type { TabOperation } from '../../sessions/operations/tab-operation.ts';
import type { ElementLocation } from '../../sessions/refs.ts';
import { isActionabilityFailure, retryUntilActionable } from './actionability.ts';
import { clickElement } from './pointer.ts';
import type { ActionHandler } from './step.ts';

const MAX_UPLOAD_BYTES = 256 * 2 ** 20;
/** Base64-encoded, a chunk stays under the native messaging size limit. */
const CHUNK_BYTES = 720_000;
const FILE_CHOOSER_TIMEOUT_MS = 2000;

export const performSelect: ActionHandler = async (operation, step, settling) => {
  const values = step.values ?? [step.text ?? ''];
  const kind = await retryUntilActionable(operation, step, async (element) => {
    settling.targetDocument = element.doc;
    const state = await operation.callPageAction((answer) => answer === 'done', element.doc, 'select', {
      id: element.id,
      values,
    });
    const clickOutcome = state === 'closed' ? await clickElement(operation, element) : undefined;
    return isActionabilityFailure(clickOutcome) ? clickOutcome : state;
  });
  if (kind === 'done') return undefined;
  for (const value of values)
    await retryUntilActionable(operation, { selector: `option=${value}`, ms: step.ms }, (option) =>
      clickElement(operation, option),
    );
  return undefined;
};

export const performUpload: ActionHandler = async (operation, step, settling) => {
  const { tab, session } = operation;
  const paths = (step.paths ?? []).map((path) => session.downloads.resolve(path) ?? session.files.shareable(path));
  const sizes = await Promise.all(paths.map(async (path) => (await stat(path)).size));
  if (sizes.reduce((sum, size) => sum + size) > MAX_UPLOAD_BYTES)
    throw new ReynardError('too-large', 'paths exceeds the upload limit of 256 MiB. Upload fewer files per call.');
  const explicitTarget = step.ref ?? step.selector;
  if (explicitTarget || !tab.fileChooser) {
    tab.fileChooser = undefined;
    const fileInput = await retryUntilActionable(
      operation,
      explicitTarget ? step : { selector: 'input[type=file]', ms: 0 },
      async (element) => {
        settling.targetDocument = element.doc;
        if (await operation.callPage(element.doc, 'takesFiles', { id: element.id })) return element;
        const clickOutcome = await clickElement(operation, element);
        return isActionabilityFailure(clickOutcome) ? clickOutcome : undefined;
      },
    );
    if (fileInput) return setInputFiles(operation, fileInput, paths);
  }
  const chooseFiles = await operation.waitUntil(() => tab.fileChooser, FILE_CHOOSER_TIMEOUT_MS);
  if (!chooseFiles)
    throw new ReynardError(
      'not-actionable',
      'The target was clicked, but it opened no file chooser. Target the file input, with selector "input[type=file]".',
    );
  tab.fileChooser = undefined;
  await operation.act(() => chooseFiles(paths));
  return undefined;
};

async function setInputFiles(
  operation: TabOperation,
  { doc, id }: ElementLocation,
  paths: string[],
): Promise<undefined> {
  for (const [index, path] of paths.entries()) {
    const bytes = await readFile(path);
    for (let offset = 0; offset === 0 || offset < bytes.length; offset += CHUNK_BYTES) {
      await operation.callPage(doc, 'stageFile', {
        index,
        name: basename(path),
        type: mime.getType(path) ?? '',
        base64: bytes.toString('base64', offset, offset + CHUNK_BYTES),
      });
    }
  }
  await operation.callPageAction(() => true, doc, 'setFiles', { id });
}
