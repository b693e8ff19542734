/** @jsxImportSource react */
/** Renders a camofox_capture call in the conversation. It only reads the result. */
import type { ReactElement } from 'react';
import { type ImageLoader, Screenshot } from './screenshot.tsx';
import type { Translations } from './translations.ts';
import { getCardView } from './view.ts';

interface Props {
  block: unknown;
  load: ImageLoader;
  words: Translations;
}

const THUMBNAIL_SIZE = { width: 320, height: 200 };

export function Card({ block, load, words }: Props): ReactElement {
  const { state, text, pictures } = getCardView(block);
  // The first line names the page or the error. The rest is for the model, unless it has a saved file's path.
  const detail = state === 'empty' ? text : text.split('\n')[0];
  // All tiles of a long page use the same scale.
  const scale = Math.min(
    1,
    ...pictures.flatMap(({ width, height }) => [THUMBNAIL_SIZE.width / width, THUMBNAIL_SIZE.height / height]),
  );
  return (
    <figure className="reynard-card" data-state={state} aria-busy={state === 'running'}>
      <figcaption>
        <strong>{words.title}</strong>
        {state !== 'done' && <span role="status">{words[state]}</span>}
        {detail && <p>{detail}</p>}
      </figcaption>
      {pictures.map((attachment, index) => (
        <Screenshot key={index} attachment={attachment} scale={scale} load={load} words={words} />
      ))}
    </figure>
  );
}
