/** Detects walls, the interstitials that block content: bot challenges, one-time codes, logins and consent. */
import type { Capabilities } from '../../browser/capabilities.ts';
import { ReynardError } from '../../protocol/errors.ts';
import type { TabOperation } from '../operations/tab-operation.ts';
import { readTab } from './frame-merging.ts';

export interface Wall {
  kind: 'bot' | 'code' | 'login' | 'consent';
  /** A trusted description, not page text. */
  name: string;
}

export interface PageContent {
  url: string;
  title: string;
  text: string;
}

/** A wall has little text. A longer page that matches the same patterns is content about walls. */
const MAX_WALL_CHARS = 2500;

const LOGIN_PATH = /[/_-]((log|sign)[-_]?in|signup|checkpoint)(\.\w+)?(\/|$)/i;

export const LOGIN_WALL: Wall = { kind: 'login', name: 'a login page' };

/** A whole title, or its part before the site's name. These identify a wall on a page of any length. */
const LOGIN_REQUIRED_TITLE =
  /^((log|sign)[ -]?in required|(you are )?not (logged|signed) in|please (log|sign) ?in|anmeldung erforderlich|connexion (nécessaire|requise)|es necesario iniciar sesión|требуется авторизация|需要登[录入]|ログインが必要です?|ログインしてください)[.!]?\s*($|[-–—|·:]\s)/i;
/** The title of a login form, which a site may serve at the content's URL. */
const LOGIN_FORM_TITLE = /^(log|sign)[ -]?in\b/i;

const WALLS_BY_URL: [RegExp, Wall][] = [
  [/^https?:\/\/[^/]*\/sorry\/index/, { kind: 'bot', name: "Google's unusual-traffic check" }],
  [/^https?:\/\/consent\.(google|youtube|yahoo)\./, { kind: 'consent', name: 'a cookie consent page' }],
  [/^https?:\/\/[^/]*\/(authwall|i\/flow\/login|accounts\/login|uas\/login)\b/, LOGIN_WALL],
];

const WALLS_BY_TEXT: [RegExp, Wall][] = [
  [
    /^just a moment\.\.\.|attention required! \| cloudflare|checking (if the site connection is secure|your browser before)|needs to review the security of your connection|performing security verification/i,
    { kind: 'bot', name: 'a Cloudflare challenge' },
  ],
  [/detected unusual traffic from your computer/i, { kind: 'bot', name: "Google's unusual-traffic check" }],
  [/(enter|type) the characters you see|make sure you're not a robot/i, { kind: 'bot', name: 'a CAPTCHA' }],
  [/press (&|and) hold to confirm/i, { kind: 'bot', name: 'a press-and-hold challenge' }],
  [/pardon our interruption|request unsuccessful\. incapsula/i, { kind: 'bot', name: 'an Imperva block' }],
  [/access denied[\s\S]*reference #\d+\./i, { kind: 'bot', name: 'an Akamai block' }],
  [/datadome|please enable js and disable any ad blocker/i, { kind: 'bot', name: 'a DataDome challenge' }],
  [/vercel security checkpoint|we're verifying your browser|^ddos-guard$/im, { kind: 'bot', name: 'a browser check' }],
  [/请完成.{0,4}验证|拖动.{0,4}滑块|按住滑块|滑动.{0,6}验证|人机验证/, { kind: 'bot', name: 'a CAPTCHA' }],
  [/you(?:'ve| have) been blocked/i, { kind: 'bot', name: 'a block page' }],
  [
    /(verify(ing)?|confirm|prove)( that)? you(?: a|')re (a )?(human|not a (ro)?bot)|making sure you're not a bot|are you a robot\?|complete the (captcha|security check)/i,
    { kind: 'bot', name: 'a bot check' },
  ],
  [
    /(textbox|spinbutton) "[^"\n]*((verification|one-time|authentication|2fa|sms|\d-digit) (code|password|passcode)|\botp\b)|enter the (\S+ )?code (that )?(we |was )?(just )?(sent|texted|emailed|from your)[\s\S]*(textbox|spinbutton) /i,
    { kind: 'code', name: 'a request for a one-time code' },
  ],
  [
    /^#* *(log|sign)[ -]?in required[.!]?$|(please|you must|you (need|have) to) (be )?(log(ged)?|sign(ed)?) ?in to (continue\b(?! reading)|(view|see|access|read) (this|that|other|the requested) (page|content|site))/im,
    LOGIN_WALL,
  ],
  [/before you continue to (google|youtube)/i, { kind: 'consent', name: 'a cookie consent page' }],
];

export function matchWall({ url, title, text }: PageContent): Wall | undefined {
  const searchText = text.length <= MAX_WALL_CHARS ? `${title.slice(0, 300)}\n${text}`.replaceAll('’', "'") : '';
  const match =
    WALLS_BY_URL.find(([pattern]) => pattern.test(url)) ?? WALLS_BY_TEXT.find(([pattern]) => pattern.test(searchText));
  return match?.[1] ?? (LOGIN_REQUIRED_TITLE.test(title.trim()) ? LOGIN_WALL : undefined);
}

/** Describes the wall and the suggested next step. */
export function describeWall({ kind, name }: Wall, { stealth }: Capabilities): string {
  const takeoverAdvice = 'ask the human to use "Take over" in reynard dashboard';
  const nextStep = {
    bot: `${stealth ? 'Wait a few seconds and read again' : 'Open it with engine: "camoufox", which sites flag less'}, or ${takeoverAdvice}. Reynard solves no CAPTCHA`,
    code: `Get the code from the human, or ${takeoverAdvice}`,
    login: `Sign in with camofox_act, import a login with camofox_cookies, or ${takeoverAdvice}`,
    consent: 'Answer it with camofox_act',
  }[kind];
  return `This is a wall, not the content: ${name}. ${nextStep}.`;
}

/** Detects a wall in `page`, whose text has no controls, or a login page served in place of `requestedUrl`. */
export async function detectWallInPage(
  operation: TabOperation,
  page: PageContent,
  requestedUrl?: URL,
): Promise<Wall | undefined> {
  if (requestedUrl && !LOGIN_PATH.test(requestedUrl.pathname)) {
    const isLoginForm =
      LOGIN_FORM_TITLE.test(page.title) && page.text.length <= MAX_WALL_CHARS && /passw/i.test(page.text);
    if (isLoginForm || LOGIN_PATH.test(new URL(page.url).pathname)) return LOGIN_WALL;
  }
  // A one-time code prompt is detected by its field, which only a snapshot includes.
  const mayRequestCode = page.text.length <= MAX_WALL_CHARS && /code|passw|otp/i.test(page.text);
  return (
    matchWall(page) ??
    (mayRequestCode ? matchWall(await readTab(operation, { format: 'snapshot', partial: true })) : undefined)
  );
}

/** Like `detectWallInPage`, but reads the page first. */
export async function detectWallInTab(operation: TabOperation, requestedUrl?: URL): Promise<Wall | undefined> {
  return detectWallInPage(operation, await readTab(operation, { format: 'text' }), requestedUrl);
}

export function createBlockedError(wall: Wall, { tab }: TabOperation): ReynardError {
  return new ReynardError('blocked', describeWall(wall, tab.driver.capabilities));
}
