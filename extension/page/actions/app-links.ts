/** Cancels navigations to external-protocol URLs, for which Chromium would show an error page. */
import { BROWSER_HANDLED_SCHEMES } from '../../../native-host/protocol/page.ts';

let blockedUrl: string | undefined;

function blockExternalUrl(event: Event, url = ''): void {
  const scheme = URL.canParse(url) && url.split(':')[0];
  if (!scheme || [...BROWSER_HANDLED_SCHEMES, 'javascript', 'file'].includes(scheme)) return;
  event.preventDefault();
  blockedUrl = url.slice(0, 1000);
}

export function blockAppLinks(): void {
  const navigation: EventTarget | undefined = Reflect.get(window, 'navigation');
  navigation?.addEventListener('navigate', (event) => blockExternalUrl(event, Reflect.get(event, 'destination')?.url));
  // A link that targets a new tab or a cross-origin frame fires no `navigate` event.
  addEventListener('click', (event) => {
    const link = event.composedPath().find((node) => node instanceof HTMLAnchorElement);
    if (!event.defaultPrevented && !link?.isContentEditable) blockExternalUrl(event, link?.href);
  });
}

export function takeBlockedUrl(): string | undefined {
  const url = blockedUrl;
  blockedUrl = undefined;
  return url;
}
