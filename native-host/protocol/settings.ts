/** Every setting, with its default and description. Shared by the config row, files, flags and the environment. */
import { z } from 'zod';
import { MAX_TIMER_DELAY_MS } from './limits.ts';
import { SITE_NAMES } from './search-sites.ts';
import { parseOrThrow } from './validation.ts';

export const ENGINE_NAMES = ['camoufox', 'chromium', 'firefox'] as const;
export type EngineName = (typeof ENGINE_NAMES)[number];
const FINGERPRINT_SYSTEMS = ['linux', 'macos', 'windows'] as const;
export type FingerprintOs = (typeof FINGERPRINT_SYSTEMS)[number];

interface Setting<T> {
  description: string;
  initial: T;
  /** Created only for a setting that is set. Creating all schemas would take an eighth of a CLI command's time. */
  schema(): z.ZodType<T>;
}

// Flags and environment variables are strings.
const createTextParsingSchema = <S extends z.ZodType>(convert: (text: string) => unknown, schema: S) =>
  z.preprocess((value) => (typeof value === 'string' ? convert(value.trim()) : value), schema);
const BOOLEANS = new Map([
  ['true', true],
  ['1', true],
  ['false', false],
  ['0', false],
]);

const defineBooleanSetting = (description: string, initial: boolean): Setting<boolean> => ({
  description,
  initial,
  schema: () => createTextParsingSchema((text) => BOOLEANS.get(text.toLowerCase()) ?? text, z.boolean()),
});
const defineIntegerSetting = (
  description: string,
  initial: number,
  min = 1,
  max = MAX_TIMER_DELAY_MS,
): Setting<number> => ({
  description,
  initial,
  schema: () =>
    createTextParsingSchema((text) => (/^\d+$/.test(text) ? Number(text) : text), z.int().min(min).max(max)),
});
const defineListSetting = (description: string, createItemSchema = createTextSchema): Setting<string[]> => ({
  description,
  initial: [],
  schema: () =>
    createTextParsingSchema(
      (text) => text.split(',').flatMap((part) => part.trim() || []),
      z.array(createItemSchema()),
    ),
});
const defineTextSetting = <T extends string = string>(
  description: string,
  schema = createTextSchema as () => z.ZodType<T>,
): Setting<T | undefined> => ({
  description,
  initial: undefined,
  schema,
});
const defineEnumSetting = <const T extends string>(
  description: string,
  initial: T,
  ...otherValues: T[]
): Setting<T> => ({
  description,
  initial,
  schema: () => z.enum([initial, ...otherValues]),
});

const createTextSchema = (): z.ZodType<string> => z.string().min(1);
const createHostPatternSchema = (): z.ZodType<string> =>
  z
    .string()
    .refine(
      (entry) => !/[/*@\s]/.test(entry) && URL.canParse(`http://${entry}`),
      'Expected host or host:port, such as localhost:3000 or [::1]',
    );
const createSiteOriginSchema = (): z.ZodType<string> =>
  z.string().refine(
    (entry) =>
      // `subreddit` uses the origin of `reddit`.
      SITE_NAMES.some((name) => name !== 'subreddit' && entry.startsWith(`${name}=`)) &&
      /^\w+=https?:\/\/[^/]+\/?$/.test(entry) &&
      URL.canParse(entry.replace(/^\w+=/, '')),
    'Expected site=origin, such as wikipedia=https://de.wikipedia.org',
  );

/** How a client finds or starts the host. */
const hostSettings = {
  stateDir: defineTextSetting(
    "Holds the socket, key, lock, logs, caches and traces. The default is the platform's data directory.",
  ),
  autostart: defineBooleanSetting('Start the host when none is running.', true),
  nodePath: defineTextSetting(
    'The Node 26 binary that runs the host. The default is the running one or, if that is older, one on PATH.',
  ),
  accessKey: defineTextSetting('The key that clients and host prove to each other. The default is generated.'),
  reuseTimeoutMs: defineIntegerSetting('How long to wait for a live but silent host before replacing it.', 15_000),
};

/** Sessions with equal values for all of these share a browser. */
const launchSettings = {
  camoufoxPath: defineTextSetting('The Camoufox executable or its directory. Never written to.'),
  chromiumPath: defineTextSetting(
    "Chrome, Chromium or Edge. The default is found: CHROME_PATH, Playwright's cache, the system.",
  ),
  firefoxPath: defineTextSetting('Firefox. The default is found on the system.'),
  bootstrap: defineBooleanSetting('Download Camoufox when it is needed, once per machine.', true),
  bootstrapTimeoutMs: defineIntegerSetting('How long that download may take.', 1_800_000),
  camoufoxMirror: defineTextSetting(
    "A mirror for Camoufox's downloads: `https://HOST/PATH` is fetched from `MIRROR/HOST/PATH`.",
    () => z.url({ protocol: /^https?$/, error: 'Expected an http or https URL' }),
  ),
  fingerprintOs: defineTextSetting(
    "The system that Camoufox presents: `linux`, `macos` or `windows`. The default is the host's own.",
    () => z.enum(FINGERPRINT_SYSTEMS),
  ),
  headless: defineBooleanSetting('Run the browser without a window.', true),
  proxy: defineTextSetting(
    'An upstream HTTP or SOCKS proxy. The default is HTTPS_PROXY, else ALL_PROXY, else HTTP_PROXY.',
    () => z.url({ protocol: /^(https?|socks[45]?|socks5h)$/, error: 'Expected an http, https or socks5 URL' }),
  ),
  noProxy: defineListSetting(
    'Hosts that do not go through the upstream proxy. With a proxy from the environment, the default is NO_PROXY.',
  ),
  addons: defineListSetting('Directories of unpacked Manifest V3 add-ons to load.'),
  disableDefaultAddons: defineBooleanSetting("Leave out Camoufox's uBlock Origin.", false),
  startTimeoutMs: defineIntegerSetting('How long the host or a browser may take to become ready.', 180_000),
  shutdownTimeoutMs: defineIntegerSetting('How long to wait for a killed process to be gone.', 2000),
  restartLimit: defineIntegerSetting('Restarts of a crashed browser in a rolling minute.', 3, 0),
  healthIntervalMs: defineIntegerSetting('Time between health probes of a browser.', 20_000, 100),
};

const sessionSettings = {
  engine: defineEnumSetting(
    '`auto` takes the first of Camoufox, Chromium and Firefox that works.',
    'auto',
    ...ENGINE_NAMES,
  ),
  humanize: defineBooleanSetting(
    'Move the pointer along paths, time keys and scroll by wheel notches, as a person does.',
    false,
  ),
  allowPrivateHosts: defineBooleanSetting('Let pages reach loopback, private and link-local hosts.', false),
  allowHosts: defineListSetting(
    'Private hosts that pages may reach, as `host` (any port) or `host:port`.',
    createHostPatternSchema,
  ),
  fileRoots: defineListSetting('Directories besides the workspace that tools may read and write.'),
  downloadDir: defineTextSetting('Where downloads are kept. The default is `downloads` under `stateDir`.'),
  allowEvaluate: defineBooleanSetting('Offer camofox_eval.', true),
  secrets: defineTextSetting(
    'A JSON file of `{NAME: {value, origins}}`, for typing values that the model never sees. With `username`, an entry answers HTTP authentication.',
  ),
  perSessionScope: defineBooleanSetting("Give each of a client's sessions its own cookie jar.", true),
  scopeIdleMs: defineIntegerSetting('Idle time after which a session ends, if no client announces its end.', 900_000),
  maxTabs: defineIntegerSetting('Tabs per session. The least recently used one closes.', 8, 1, 100),
  maxConcurrentPerUser: defineIntegerSetting('Calls running at once per session. Others queue.', 3, 1, 100),
  defaultMaxChars: defineIntegerSetting("A reply's budget.", 20_000, 200),
  maxExtractChars: defineIntegerSetting("A transcript's budget.", 39_000, 200),
  maxResultChars: defineIntegerSetting("The budget of a site tool's result.", 12_000, 200),
  captureConsole: defineBooleanSetting('Keep console messages and failed requests.', true),
  consoleMaxEntries: defineIntegerSetting('Console entries kept per tab.', 200, 10, 10_000),
  scrapeConcurrency: defineIntegerSetting('Pages that camofox_scrape loads at once.', 3, 1, 16),
  mirrorAssetLimit: defineIntegerSetting('Assets that camofox_mirror saves.', 150, 0),
  siteOrigins: defineListSetting(
    'Other addresses for the sites of search and transcripts, as `wikipedia=https://de.wikipedia.org`.',
    createSiteOriginSchema,
  ),
  ytDlpPath: defineTextSetting('The yt-dlp program, for transcripts. The default is found on PATH.'),
  requestTimeoutMs: defineIntegerSetting("A call's deadline. Batch tools have longer ones.", 120_000),
  navigationTimeoutMs: defineIntegerSetting('How long a page may take to load.', 30_000),
  invokeTimeoutMs: defineIntegerSetting('How long a site tool may run.', 20_000),
  maxSessions: defineIntegerSetting('WebMCP pages pooled by origin, per session.', 3, 1, 8),
  sessionTtlMs: defineIntegerSetting(
    'How long a pooled page is reused without reloading (0: never reused).',
    600_000,
    0,
  ),
  idleTtlMs: defineIntegerSetting('Idle time after which a pooled page closes (0: never).', 600_000, 0),
  callLog: defineBooleanSetting('Write the daily call log.', true),
  callLogDir: defineTextSetting('Where the call log goes. The default is `calls` under `stateDir`.'),
};

export const SETTINGS = { ...sessionSettings, ...launchSettings, ...hostSettings };
export const SETTING_NAMES = Object.keys(SETTINGS) as (keyof Settings)[];
export const HOST_SETTING_NAMES: string[] = Object.keys(hostSettings);

export type Settings = { [Name in keyof typeof SETTINGS]: (typeof SETTINGS)[Name]['initial'] };
/** Settings as an operator provides them: all optional. */
export type BridgeConfig = Partial<Settings>;
export type LaunchSettings = Pick<Settings, keyof typeof launchSettings>;

export function parseSettings(input: Record<string, unknown>): Settings {
  const providedSettings = Object.fromEntries(Object.entries(input).filter(([, value]) => value !== undefined));
  const shape = SETTING_NAMES.filter((name) => name in providedSettings).map((name) => [name, SETTINGS[name].schema()]);
  const parsed = parseOrThrow(z.strictObject(Object.fromEntries(shape)), providedSettings, 'setting', SETTING_NAMES);
  const defaults = SETTING_NAMES.map((name) => [name, SETTINGS[name].initial]);
  return { ...structuredClone(Object.fromEntries(defaults)), ...parsed };
}

export function getLaunchSettings(settings: Settings): LaunchSettings {
  return Object.fromEntries(
    Object.keys(launchSettings).map((key) => [key, settings[key as keyof Settings]]),
  ) as LaunchSettings;
}
