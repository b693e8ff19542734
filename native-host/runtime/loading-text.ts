/** Recognizes text with which a page says that it is busy. */

const LOADING_WORDS = 'loading|please wait|加载中|正在加载|chargement|cargando|wird geladen|se încarcă';
/** Without an ellipsis these are ordinary labels and statuses. */
const ACTIVITY_WORDS = 'saving|searching|submitting|sending|processing|working';
const LOADING_TEXT = `(?:(?:${LOADING_WORDS}|${ACTIVITY_WORDS})(?: [\\p{L} ]{1,25})?\\s*(?:\\.{3}|…)|(?:${LOADING_WORDS})(?=[."]|$))`;
const WHOLE_TEXT = new RegExp(`^${LOADING_TEXT}\\.?$`, 'iu');
/** A line may start with a diff marker, a heading or list marker, or a control's role. */
const LINE_START = new RegExp(`^(?:[+#-]+ )*(?:\\w+ ")?${LOADING_TEXT}`, 'imu');

export function isLoadingText(text: string): boolean {
  return WHOLE_TEXT.test(text.trim());
}

/** Whether a line of a snapshot, a diff or a page's text starts with such a text. */
export function hasLoadingLine(text: string): boolean {
  return LINE_START.test(text);
}
