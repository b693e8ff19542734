/**
 * Since 0.1.1, dsh downscales an image before sending it to the model, without notifying the tool. The plugin therefore
 * downscales screenshots first, to a size that dsh leaves unchanged, and converts the model's coordinates back.
 */
import { type CaptureGeometry, formatCaptureGeometry } from '../../runtime/capture-geometry.ts';
import type { Attachment } from './channel.ts';
import type { Context } from './harness.ts';

/** The smallest default pixel budget of dsh's model adapters. */
const MAX_PIXELS = 640_000;
const MAX_BYTES = 3_400_000;
const POINT = /^\s*(\d+(?:\.\d+)?)\s*,\s*(\d+(?:\.\d+)?)\s*$/;

/** Downscales a capture's tiles by one factor. `scale` is image pixels per CSS pixel. */
export async function downscaleImages(
  context: Context,
  images: Attachment[],
  signal: AbortSignal,
): Promise<{ images: Attachment[]; scale: number }> {
  const store = context.get('attachments');
  const readImageRequest = store?.readImageRequest?.bind(store);
  const scale = Math.sqrt(MAX_PIXELS / Math.max(...images.map(({ width, height }) => width * height)));
  if (!store || !readImageRequest || scale >= 1) return { images, scale: 1 };
  const downscale = async (image: Attachment): Promise<Attachment> => {
    const scaleSide = (side: number): number => Math.max(1, Math.floor(side * scale));
    const [width, height] = [scaleSide(image.width), scaleSide(image.height)];
    const byteLimits = { maxBytes: MAX_BYTES, maxImageBytes: MAX_BYTES, imageTargetBytes: MAX_BYTES };
    const target = { width, height, maxPixels: width * height, ...byteLimits };
    const { data, mediaType } = await readImageRequest(image, target, signal);
    return store.saveImage({ data, mediaType, name: `screenshot.${mediaType.slice('image/'.length)}` });
  };
  return { images: await Promise.all(images.map(downscale)), scale };
}

/** Rewrites the size and the tile corners in a capture's reply from CSS pixels to image pixels. */
export function scaleReplyText(text: string, geometry: CaptureGeometry, scale: number): string {
  if (scale === 1) return text;
  return text.replace(
    `\n${formatCaptureGeometry(geometry)}`,
    `\n${formatCaptureGeometry(geometry, scale)} Shown at ${Math.round(scale * 100)}% of the page's size; give x,y in these images' pixels.`,
  );
}

/** The scale of one agent's latest capture, overall and per tab. */
export class CaptureScales {
  readonly #byTab = new Map<unknown, number>();
  #latest = 1;

  record(tabId: unknown, scale: number): void {
    this.#byTab.set(tabId, scale);
    this.#latest = scale;
  }

  /** Converts the points in camofox_act's `args` to CSS pixels. Invalid values are left for the host to report. */
  toPageCoordinates(args: unknown): unknown {
    const { tabId, then } = Object(args);
    const scale = tabId ? (this.#byTab.get(tabId) ?? 1) : this.#latest;
    if (scale === 1) return args;
    const steps = Array.isArray(then) && { then: then.map((step) => convertStep(step, scale)) };
    return { ...Object(convertStep(args, scale)), ...steps };
  }
}

function convertStep(step: unknown, scale: number): unknown {
  if (!step || typeof step !== 'object') return step;
  const convert = (coordinate: unknown): number => Math.round(Number(coordinate) / scale);
  const { x, y, to } = step as Record<string, unknown>;
  return {
    ...step,
    ...(typeof x === 'number' && { x: convert(x) }),
    ...(typeof y === 'number' && { y: convert(y) }),
    ...(typeof to === 'string' && { to: to.replace(POINT, (_point, toX, toY) => `${convert(toX)},${convert(toY)}`) }),
  };
}
