import type { Box } from '../protocol/page.ts';

export interface CaptureGeometry {
  /** The size of the requested area. Absent for a PDF. */
  size?: { width: number; height: number };
  /** The position of each returned image within that area. */
  tiles: Box[];
}

/** Formats a capture's size and tile origins, multiplied by `scale`. */
export function formatCaptureGeometry({ size, tiles }: CaptureGeometry, scale = 1): string {
  const scaleLength = (length = 0): number => Math.floor(length * scale);
  const origins = tiles.map(({ x, y }) => `${scaleLength(x)},${scaleLength(y)}`).join('; ');
  return `${scaleLength(size?.width)}x${scaleLength(size?.height)}${tiles.length > 1 ? ` in ${tiles.length} tiles, whose corners are at ${origins}` : ''}.`;
}
