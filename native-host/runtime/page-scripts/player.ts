/** Sent to a YouTube page as source text, so it must be self-contained. */

interface Player extends HTMLElement {
  mute?(): void;
  playVideo?(): void;
  loadModule?(name: string): void;
  setOption?(module: string, option: string, value: object): void;
}

/** Makes the player request the caption `track`. Has no effect until the player has loaded. */
export function showCaptions(track: { languageCode: string; kind?: string }): void {
  const player: Player | null = document.getElementById('movie_player');
  player?.mute?.();
  player?.loadModule?.('captions');
  player?.setOption?.('captions', 'track', track);
  player?.playVideo?.();
}
