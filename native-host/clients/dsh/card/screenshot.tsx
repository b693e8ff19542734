/** @jsxImportSource react */
/** One thumbnail, which enlarges on click. */
import { type ReactElement, useEffect, useRef, useState } from 'react';
import { raceWithSignal } from '../../../runtime/waiting.ts';
import type { Attachment } from '../channel.ts';
import type { Translations } from './translations.ts';

/** Resolves to a URL for an `img` element's `src`. */
export type ImageLoader = (attachment: Attachment, signal: AbortSignal) => Promise<string>;

interface Props {
  attachment: Attachment;
  scale: number;
  load: ImageLoader;
  words: Translations;
}

const LOAD_TIMEOUT_MS = 20_000;

export function Screenshot({ attachment, scale, load, words }: Props): ReactElement {
  const [source, setSource] = useState<string>();
  const [failed, setFailed] = useState(false);
  const dialog = useRef<HTMLDialogElement>(null);

  // Depends on `attachmentId`, because each render creates a new `attachment` object.
  useEffect(() => {
    if (failed) return;
    const loadController = new AbortController();
    const timer = setTimeout(() => loadController.abort(), LOAD_TIMEOUT_MS);
    let isActive = true;
    raceWithSignal(load(attachment, loadController.signal), loadController.signal).then(
      setSource,
      () => isActive && setFailed(true),
    );
    return () => {
      isActive = false;
      clearTimeout(timer);
      loadController.abort();
      setSource(undefined);
    };
  }, [attachment.attachmentId, load, failed]);

  // Reserves the image's size before it loads, to avoid a layout shift.
  const size = { width: attachment.width * scale, height: attachment.height * scale };
  if (!source || failed) {
    return (
      <button type="button" className="reynard-gap" style={size} disabled={!failed} onClick={() => setFailed(false)}>
        {failed ? words.unloadable : words.loading}
      </button>
    );
  }
  return (
    <>
      <button
        type="button"
        className="reynard-thumbnail"
        aria-label={words.enlarge}
        onClick={() => dialog.current?.showModal()}
      >
        <img src={source} alt="" style={size} onError={() => setFailed(true)} />
      </button>
      {/* biome-ignore lint/a11y/useKeyWithClickEvents: Escape closes a dialog, and the button's click arrives here */}
      <dialog ref={dialog} className="reynard-large" aria-label={words.title} onClick={() => dialog.current?.close()}>
        <button type="button">{words.close}</button>
        <img src={source} alt={words.title} />
      </dialog>
    </>
  );
}
