/** The page methods that search, scrape and mirror use. */

/** Locates one field of a record: by `selector`, or by the element `id` of a ref. */
export interface FieldQuery {
  selector?: string;
  id?: number;
  attr?: string;
  all?: boolean;
}

/** One element's value for a field. */
export interface Cell {
  /** Null if the element lacks the attribute. */
  text: string | null;
  /** The language of the nearest element that declares one. */
  language: string;
  /** The text is machine-readable, like an attribute's or a number input's. */
  coded?: boolean;
  /** Digits are adjacent across an element boundary, as in `12<sup>99</sup>`. */
  broken?: boolean;
  /** Part of the element's rendered text is a CSS counter, whose value no API exposes. */
  hasCounter?: boolean;
  /** No match of the selector is visible. */
  hidden?: boolean;
  /** Only for a checkbox or a radio button. */
  checked?: boolean;
}

/** Selectors for a site's search results. All but `item` are relative to an item. */
export interface ResultLayout {
  item: string;
  title: string;
  link: string;
  snippet: string;
}

export interface SearchRecord {
  title: string;
  url: string;
  snippet: string;
}

export interface RenderedPage {
  html: string;
  url: string;
  baseUrl: string;
  contentType: string;
  characterSet: string;
  /** The URLs of the resources that the browser loaded for the page. */
  loaded: string[];
  /** Whether the page's scripts have requested data from a server. */
  fetches: boolean;
}

export interface HarvestMethods {
  /** Each field's cells, once the document is parsed. `withText` sets `text` if the page is short enough for a wall. */
  extract(params: {
    fields: FieldQuery[];
    withText?: boolean;
    /** Does not wait for the parser. */
    acceptsPartial?: boolean;
  }): Promise<{ url: string; title: string; text: string; cells: Cell[][] }>;
  searchRecords(params: ResultLayout): Promise<SearchRecord[]>;
  /** Serializes the current document, including state that scripts keep outside its markup. */
  rendered(): RenderedPage;
  /** The URL that each attribute value with a non-ASCII query resolves to. Empty in a UTF-8 document. */
  getLegacyEncodedUrls(): [value: string, url: string][];
  hasServiceWorker(): boolean;
  /** On Gecko, reloads without the cache and the service worker. */
  forceReload(): void;
  userAgent(): string;
}
