/** @jsxImportSource react */
/** `reynard/client`: the part of the plugin that runs in dsh's web UI. */
import { type ReactElement, useSyncExternalStore } from 'react';
import { CHANNEL, type RpcResult } from '../channel.ts';
import { Card } from './card.tsx';
import type { ImageLoader } from './screenshot.tsx';
import { getTranslations } from './translations.ts';

/** The contents of card.css, inlined by the build. */
declare const CARD_STYLE: string;

interface ClientContext {
  effect(start: () => () => void): void;
  slots: {
    inject(slot: string, register: () => unknown): void;
    register(slotOptions: { name: string; key: string }, view: (props: { block: unknown }) => ReactElement): unknown;
  };
  locale: { subscribe(listener: () => void): () => void; getSnapshot(): { active: string } };
  connection: {
    rpc: { call(channel: string, endpoint: string, payload: unknown, signal: AbortSignal): Promise<RpcResult> };
  };
}

const SLOT = 'tool.call.toolview';

export const inject = ['slots', 'locale', 'connection'];

export function apply(context: ClientContext): void {
  const { slots, locale, connection } = context;
  const loadImage: ImageLoader = async (attachment, signal) => {
    const result = await connection.rpc.call(CHANNEL, 'picture', attachment, signal);
    if (!result.ok) throw new Error(result.error.message);
    return result.value;
  };
  const subscribe = (listener: () => void): (() => void) => locale.subscribe(listener);

  function CaptureCard({ block }: { block: unknown }): ReactElement {
    const language = useSyncExternalStore(subscribe, () => locale.getSnapshot().active);
    return <Card block={block} load={loadImage} words={getTranslations(language, navigator.language)} />;
  }

  context.effect(() => {
    const style = document.head.appendChild(document.createElement('style'));
    style.textContent = CARD_STYLE;
    return () => style.remove();
  });
  slots.inject(SLOT, () => slots.register({ name: SLOT, key: 'camofox_capture' }, CaptureCard));
}
