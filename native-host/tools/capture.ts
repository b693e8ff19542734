import { z } from 'zod';
import { requireFeature } from '../browser/capabilities.ts';
import { describeSaved, type SavedFile } from '../guards/files.ts';
import { ReynardError } from '../protocol/errors.ts';
import type { Box } from '../protocol/page.ts';
import { type CaptureGeometry, formatCaptureGeometry } from '../runtime/capture-geometry.ts';
import { formatCount } from '../runtime/text.ts';
import { getAncestorFrames, locateElement, parseTarget, resolveTab } from '../sessions/operations/locate.ts';
import { awaitParsingIfAny } from '../sessions/operations/parsing.ts';
import { type TabOperation, withTab } from '../sessions/operations/tab-operation.ts';
import { coverSecrets } from '../sessions/reading/secret-covers.ts';
import { describeTab, getTabInfo, type TabInfo } from '../sessions/reading/view.ts';
import { runWithStaleRefDetails } from './stale.ts';
import { defineTool, type ToolCall, tabId } from './tool.ts';

const MAX_TILE_SIDE_PX = 2000;
const MAX_TILES = 5;
/** Models and harnesses reject larger images. */
const MAX_IMAGE_BYTES = 3_400_000;
/** Firefox cannot render a larger screenshot, and JPEG's size limit is not much higher. */
const MAX_SAVED_SIDE_PX = 32_000;
const CAPTURE_RUN_OPTIONS = { hangTimeoutMs: 30_000 };

export interface CaptureResult extends TabInfo, CaptureGeometry {
  saved?: SavedFile;
}

const input = z.strictObject({
  format: z.enum(['png', 'jpeg', 'pdf']).optional(),
  fullPage: z.boolean().optional(),
  ref: z.string().optional(),
  savePath: z.string().min(1).optional(),
  overwrite: z.boolean().optional(),
  tabId,
});

export const capture = defineTool({
  name: 'camofox_capture',
  core: true,
  description:
    'Screenshot the viewport, the full page or one ref, or save a PDF. Not for reading text or finding controls: a snapshot is cheaper.',
  annotations: { destructiveHint: false },
  writesTo: 'savePath',
  positionals: ['savePath'],
  input,

  async run(args, call): Promise<CaptureResult> {
    const { files } = call.session;
    const { savePath, overwrite, ref } = args;
    const format =
      args.format ?? (/\.pdf$/i.test(savePath ?? '') ? 'pdf' : /\.jpe?g$/i.test(savePath ?? '') ? 'jpeg' : 'png');
    if (format === 'pdf' && (!savePath || ref))
      throw new ReynardError('bad-arguments', 'A PDF requires savePath and does not support ref.');
    if (ref && args.fullPage) throw new ReynardError('bad-arguments', 'Set ref or fullPage, not both.');
    if (savePath) files.writable(savePath, overwrite);
    const saveCapture = async (captureData: () => Promise<Buffer>): Promise<SavedFile | undefined> =>
      savePath ? files.save(savePath, await captureData(), overwrite) : undefined;
    return withTab(call, resolveTab(call.session, args.tabId, ref && parseTarget(ref).ref), async (operation) => {
      const { tab } = operation;
      await awaitParsingIfAny(operation);
      using covers = await coverSecrets(operation);
      if (covers.count && format === 'pdf')
        throw new ReynardError('unsupported', 'The page shows a secret, which a PDF would contain. Capture a PNG.');
      if (covers.count) call.notices.add(`Grey boxes cover ${formatCount(covers.count, 'element')} with a secret.`);
      if (format === 'pdf')
        return {
          ...getTabInfo(tab),
          tiles: [],
          saved: await saveCapture(() => printPdf(operation)),
        };
      const { area, scrolls } = await getCaptureArea(operation, args);
      if (savePath && Math.max(area.width, area.height) > MAX_SAVED_SIDE_PX) {
        throw new ReynardError(
          'too-large',
          `Size ${area.width}x${area.height} px exceeds ${MAX_SAVED_SIDE_PX} px per side. Save a PDF, or capture a ref.`,
        );
      }
      const tiles = splitIntoTiles(area);
      const isSingleTile = tiles.length === 1 && tiles[0]?.height === area.height;
      const captureBox = (box: Box, imageFormat = format): Promise<Buffer> =>
        operation.run(
          () =>
            tab.driver.takeScreenshot({
              format: imageFormat,
              clip: isSingleTile && !scrolls ? undefined : { ...box, x: area.x + box.x, y: area.y + box.y },
            }),
          CAPTURE_RUN_OPTIONS,
        );
      const lastTileImage = await attachTiles(call, tiles, format, captureBox);
      tab.screenshotOrigin = scrolls ? area : undefined;
      const saved = await saveCapture(
        async () => (isSingleTile && lastTileImage) || captureBox({ ...area, x: 0, y: 0 }),
      );
      return { ...getTabInfo(tab), size: { width: area.width, height: area.height }, tiles, saved };
    });
  },

  render({ size, tiles, saved, ...tabInfo }) {
    const lastTile = tiles.at(-1);
    const lines = [describeTab(tabInfo)];
    if (size && lastTile) {
      lines.push(formatCaptureGeometry({ size, tiles }));
      if (lastTile.y + lastTile.height < size.height || lastTile.x + lastTile.width < size.width)
        lines.push('The rest is not shown: scroll there and capture, or use savePath.');
    }
    return { head: [...lines, ...(saved ? [describeSaved(saved)] : [])].join('\n') };
  },
});

/** Returns the last tile in `format`, even if it was attached as JPEG. */
async function attachTiles(
  call: ToolCall,
  tiles: Box[],
  format: 'png' | 'jpeg',
  captureBox: (box: Box, imageFormat?: 'png' | 'jpeg') => Promise<Buffer>,
): Promise<Buffer | undefined> {
  let lastTileImage: Buffer | undefined;
  for (const box of tiles) {
    lastTileImage = await captureBox(box);
    const isOversized = lastTileImage.length > MAX_IMAGE_BYTES && format === 'png';
    call.attach({
      mimeType: isOversized ? 'image/jpeg' : `image/${format}`,
      data: (isOversized ? await captureBox(box, 'jpeg') : lastTileImage).toString('base64'),
    });
  }
  return lastTileImage;
}

/** Returns the area to capture, in page coordinates. `scrolls` is false if it is the viewport. */
async function getCaptureArea(
  operation: TabOperation,
  { ref, fullPage }: z.output<typeof input>,
): Promise<{ area: Box; scrolls: boolean }> {
  const box = ref === undefined ? undefined : await getElementBox(operation, ref);
  const { viewport, width, height } = await operation.retryOnNavigation(async () =>
    operation.callPage(await operation.getTopDocument(), 'extent'),
  );
  if (!box)
    return fullPage ? { area: { x: 0, y: 0, width, height }, scrolls: true } : { area: viewport, scrolls: false };
  const [x, y] = [Math.max(0, Math.floor(box.x + viewport.x)), Math.max(0, Math.floor(box.y + viewport.y))];
  const area = {
    x,
    y,
    width: Math.min(Math.ceil(box.x + viewport.x + box.width), width) - x,
    height: Math.min(Math.ceil(box.y + viewport.y + box.height), height) - y,
  };
  if (area.width < 1 || area.height < 1)
    throw new ReynardError('not-actionable', `${ref} has an empty bounding box and cannot be captured.`);
  return { area, scrolls: true };
}

function getElementBox(operation: TabOperation, ref: string): Promise<Box> {
  const target = parseTarget(ref);
  return runWithStaleRefDetails(operation, target, async () => {
    const { doc, id } = await locateElement(operation, target);
    let box = await operation.callPage(doc, 'box', { id });
    for (const frame of await getAncestorFrames(operation, doc)) {
      await operation.callPage(frame.doc, 'painted');
      box = await operation.callPage(frame.doc, 'boxThrough', { id: frame.id, box });
    }
    return box;
  });
}

function splitIntoTiles({ width, height }: Box): Box[] {
  const tiles: Box[] = [];
  for (let y = 0; y < height; y += MAX_TILE_SIDE_PX) {
    for (let x = 0; x < width; x += MAX_TILE_SIDE_PX) {
      if (tiles.length === MAX_TILES) return tiles;
      tiles.push({
        x,
        y,
        width: Math.min(MAX_TILE_SIDE_PX, width - x),
        height: Math.min(MAX_TILE_SIDE_PX, height - y),
      });
    }
  }
  return tiles;
}

function printPdf(operation: TabOperation): Promise<Buffer> {
  const { driver } = operation.tab;
  requireFeature(driver, 'pdf');
  return operation.run(() => driver.printPdf(), CAPTURE_RUN_OPTIONS);
}
