/** The script of camofox_fingerprint's page. It is sent as source text, so it must be self-contained. */

/** The properties that both a page and a worker can read. */
export interface NavigatorProperties {
  userAgent: string;
  platform: string;
  languages: string[];
  timeZone: string;
  cores: number;
  globalPrivacyControl: boolean;
}

export interface FingerprintProperties extends NavigatorProperties {
  /** The locale that formats dates and numbers. */
  locale: string;
  /** Minutes behind UTC, as `getTimezoneOffset` returns them. */
  offset: number;
  screen: { width: number; height: number };
  /** The screen without its taskbar. */
  availableScreen: { width: number; height: number };
  /** The browser window's bounds, in screen coordinates. */
  window: { x: number; y: number; width: number; height: number };
  viewport: { width: number; height: number };
  hasPointer: boolean;
  /** The probed font families that are available to the page. */
  fonts: string[];
  webgl?: { vendor: string; renderer: string };
  webdriver: boolean;
  worker?: NavigatorProperties;
}

/** Posts the fingerprint to the page's own URL. `fontFamilies` are the families to probe. */
export async function reportFingerprint(fontFamilies: string[]): Promise<void> {
  const readNavigatorProperties = (): NavigatorProperties => ({
    userAgent: navigator.userAgent,
    platform: navigator.platform,
    languages: [...navigator.languages],
    timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone,
    cores: navigator.hardwareConcurrency,
    globalPrivacyControl: Reflect.get(navigator, 'globalPrivacyControl') === true,
  });
  const worker = new Promise<NavigatorProperties | undefined>((resolve) => {
    const thread = new Worker(URL.createObjectURL(new Blob([`postMessage((${readNavigatorProperties})())`])));
    thread.onmessage = ({ data }) => resolve(data);
    thread.onerror = () => resolve(undefined);
  });
  const gl = document.createElement('canvas').getContext('webgl');
  const unmasked = gl?.getExtension('WEBGL_debug_renderer_info');
  const canvas = document.createElement('canvas').getContext('2d') as CanvasRenderingContext2D;
  const measureText = (families: string): number => {
    canvas.font = `72px ${families}`;
    return canvas.measureText('Wafting milk 0123').width;
  };
  // An installed family can have the metrics of one generic family, but not of both.
  const isInstalled = (family: string): boolean =>
    ['monospace', 'serif'].some((generic) => measureText(`"${family}", ${generic}`) !== measureText(generic));
  const fingerprint: FingerprintProperties = {
    ...readNavigatorProperties(),
    locale: Intl.DateTimeFormat().resolvedOptions().locale,
    offset: new Date().getTimezoneOffset(),
    screen: { width: screen.width, height: screen.height },
    availableScreen: { width: screen.availWidth, height: screen.availHeight },
    window: { x: screenX, y: screenY, width: outerWidth, height: outerHeight },
    viewport: { width: innerWidth, height: innerHeight },
    hasPointer: !matchMedia('(any-pointer: none)').matches,
    fonts: fontFamilies.filter(isInstalled),
    webgl: gl
      ? {
          vendor: gl.getParameter(unmasked?.UNMASKED_VENDOR_WEBGL ?? gl.VENDOR),
          renderer: gl.getParameter(unmasked?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER),
        }
      : undefined,
    webdriver: navigator.webdriver,
    worker: await worker.catch(() => undefined),
  };
  await fetch(location.href, { method: 'POST', body: JSON.stringify(fingerprint) });
}
