/** The card's UI strings for each supported language. */

const en = {
  title: 'Screenshot',
  running: 'Capturing…',
  failed: 'The capture failed',
  empty: 'No picture',
  loading: 'Loading…',
  unloadable: 'The picture did not load. Try again',
  enlarge: 'Enlarge the screenshot',
  close: 'Close',
};
export type Translations = typeof en;

const zh: Translations = {
  title: '截图',
  running: '正在截图…',
  failed: '截图失败',
  empty: '没有图片',
  loading: '正在加载…',
  unloadable: '图片未能加载，点击重试',
  enlarge: '放大截图',
  close: '关闭',
};

const ro: Translations = {
  title: 'Captură de ecran',
  running: 'Se capturează…',
  failed: 'Captura a eșuat',
  empty: 'Nicio imagine',
  loading: 'Se încarcă…',
  unloadable: 'Imaginea nu s-a încărcat. Încearcă din nou',
  enlarge: 'Mărește captura de ecran',
  close: 'Închide',
};

/** dsh has no Romanian locale and falls back to English, so `browserLanguage` selects between those two. */
export function getTranslations(harnessLanguage: string, browserLanguage: string): Translations {
  if (harnessLanguage === 'zh') return zh;
  return /^ro\b/i.test(browserLanguage) ? ro : en;
}
