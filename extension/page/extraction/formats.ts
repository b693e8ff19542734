/** The serialization options of each `ReadFormat`. */
import type { ReadFormat } from '../../../native-host/protocol/page.ts';
import { stripMarkers } from './lines.ts';
import { protectNotation } from './notation.ts';

export interface FormatOptions {
  /** Which controls are written as `role "name" [ref]`. */
  controls: 'all' | 'links' | 'none';
  /** Whether text outside controls and headings is kept. */
  prose: boolean;
  headings: boolean;
  landmarks: boolean;
  markdown: boolean;
  formatImage(alt: string, element: HTMLImageElement): string;
}

export function quoteName(text: string): string {
  // Backslashes are doubled only where they would otherwise escape a quote.
  const escaped = /["\\]/.test(text) ? text.replace(/\\+(?="|$)/g, '$&$&').replaceAll('"', '\\"') : text;
  return `"${protectNotation(escaped)}"`;
}

export function escapeMarkdown(text: string): string {
  return text.replace(/[\\*`[\]]|<(?=[a-z/!])|\b_|_\b|~(?=~|$)|(?<=~)~/gi, '\\$&');
}

export function formatUrl(url: string): string {
  return url.startsWith('data:') ? `${stripMarkers(url.slice(0, 30))}…` : stripMarkers(url);
}

export function formatMarkdownLink(text: string, url: string): string {
  const fragmentPrefix = `${location.href.split('#')[0]}#`;
  return `[${text}](${formatUrl(url.startsWith(fragmentPrefix) ? url.slice(fragmentPrefix.length - 1) : url).replace(/[() ]/g, (character) => `%${character.charCodeAt(0).toString(16)}`)})`;
}

function getImageSource(image: HTMLImageElement): string {
  // Until the image has loaded, `currentSrc` may be the unresolved relative URL.
  return (image.naturalWidth ? image.currentSrc : image.src) || image.currentSrc || '';
}

/** In a table, an icon without `alt` text is still the cell's value, and only its file name identifies it. */
export function getImageFileName(image: HTMLImageElement): string {
  return stripMarkers(/\/([^/?#]{1,60})\.\w+(?:[?#]|$)/.exec(image.src ?? '')?.[1] ?? '');
}

const baseOptions: FormatOptions = {
  controls: 'none',
  prose: false,
  headings: false,
  landmarks: false,
  markdown: false,
  formatImage: () => '',
};

export const FORMAT_OPTIONS: Record<ReadFormat, FormatOptions> = {
  snapshot: {
    ...baseOptions,
    controls: 'all',
    prose: true,
    headings: true,
    landmarks: true,
    formatImage: (alt) => alt && ` img ${quoteName(alt)} `,
  },
  interactive: { ...baseOptions, controls: 'all', headings: true, landmarks: true },
  text: { ...baseOptions, prose: true },
  markdown: {
    ...baseOptions,
    prose: true,
    headings: true,
    markdown: true,
    formatImage: (alt, image) => alt && `!${formatMarkdownLink(escapeMarkdown(alt), getImageSource(image))}`,
  },
  links: { ...baseOptions, controls: 'links' },
  images: {
    ...baseOptions,
    formatImage: (alt, image) =>
      getImageSource(image) &&
      `img ${quoteName(alt)} ${image.naturalWidth ? `${image.naturalWidth}x${image.naturalHeight}` : 'not loaded'} ${formatUrl(getImageSource(image))}`,
  },
};

/** An SVG link's `href` is not a string. */
export function getHref(link: Element): string {
  const { href } = link as HTMLAnchorElement;
  return typeof href === 'string' ? href : (URL.parse(link.getAttribute('href') ?? '', link.baseURI)?.href ?? '');
}
