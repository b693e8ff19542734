/** Recognises links whose GET request may change data on the site. An ambiguous link counts as one. */
import { unescape as percentDecode } from 'node:querystring';

/** An `a` or `area` element. */
export interface LinkElement {
  attributes: Record<string, string>;
  /** Its text, with the `alt` of its images. */
  label: string;
  /** The attributes of its ancestors, on which a click handler may be registered instead. */
  ancestors: Record<string, string>[];
}

export const CONFIRMATION_REASON = 'it may change data: it asks for confirmation';

const toSet = (words: string): Set<string> => new Set(words.split(/\s+/));

const ACTION_VERBS = toSet(`delete del remove rm destroy erase purge wipe discard rollback revert undo restore undelete
  unsubscribe revoke ban unban unblock unlock unwatch unfollow unlike unstar unpublish unarchive unpin deactivate
  activate disable enable cancel approve reject decline toggle upvote downvote markpatrolled dismiss reboot shutdown
  kill terminate truncate flush resend regenerate impersonate
  löschen entfernen abmelden supprimer déconnexion eliminar borrar excluir elimina verwijderen usuń
  удалить выйти 删除 刪除 退出 削除 ログアウト 삭제 로그아웃`);
/** These are also common nouns, so they count only together with a record's identifier. */
const AMBIGUOUS_VERBS = toSet(`accept add apply archive block buy claim clear clone close complete confirm copy done
  drop duplicate empty flag follow hide join leave like lock mark merge move pay pin publish reopen reset resolve
  restart retry run send set spam star start stop subscribe trash update vote watch`);
const COMMAND_PARAMETER = /^(_?method|action\d?|act|do|op|operation|cmd|command|task)$/i;
const READ_COMMANDS = toSet(`browse category detail details diff display get history index info list page print raw
  read render revisions search show topic view`);
const SEARCH_PARAMETER = /^(q|s|query|search|term|keywords?|tags?|title|highlight)$/i;
const TOKEN_PARAMETER = /token|nonce|csrf|xsrf|^(sesskey|sectok|sesc|form_?key|formhash|logout_hash)$/i;
const PAGINATION_PARAMETER = /page|next|prev|continu|cursor/i;
const IDENTIFIER = /^(?!(19|20)\d\d$)(\d+|[\da-f-]{16,})$/i;
const STATIC_PAGE = /\.(html?|md|rst|txt)$/i;
/** A longer path segment or label is a title, such as "How to delete a branch". */
const MAX_COMMAND_WORDS = 4;
const METHOD_ATTRIBUTE = /^(data-)?((turbo-|ajax-)?method|hx-(post|put|patch|delete)|remote|ajax|link-action|post)$/;
const CLICK_HANDLER = /^on(click|mousedown|mouseup|pointerdown)$/;
const CONFIRM_CALL = /\bconfirm\w*\s*\(/gi;
const SELECTOR_CALL =
  /(?:querySelector(?:All)?|closest|matches|getElementById|getElementsByClassName|contains|hasAttribute|find|\$|jQuery)\(\s*(["'`])(.+?)\1|["']click["']\s*,\s*(["'`])(.+?)\3|dataset\.(\w+)/g;
/** The maximum distance, in characters, from a handler's selector to its `confirm()` call. */
const HANDLER_CHARS = 400;

function splitWords(text: string): string[] {
  return (
    text
      .replace(/(?<=\p{Ll})(?=\p{Lu})/gu, ' ')
      .toLowerCase()
      .match(/[\p{L}\p{M}\d]+/gu) ?? []
  );
}

/** Why requesting `url` may change data, or undefined. `guardedNames` comes from `findGuardedNames`. */
export function getActionReason(url: URL, element?: LinkElement, guardedNames?: Set<string>): string | undefined {
  if (element && isConfirmGuarded(element, guardedNames)) return CONFIRMATION_REASON;
  if (/(^| )(log|sign) ?(out|off)( |$)/.test(splitWords(url.pathname + url.search).join(' ')))
    return 'it would sign the session out';
  if ([...url.searchParams.keys()].some((name) => TOKEN_PARAMETER.test(name) && !PAGINATION_PARAMETER.test(name)))
    return 'it may change data: its URL has a token';
  if (hasActionQuery(url) || hasActionPath(url)) return 'it may change data: its URL names an action';
  if (!element) return undefined;
  if (isScriptHandled(element)) return 'it may change data: a script handles it';
  if (hasActionLabel(url, element)) return 'it may change data: its label names an action';
  return /\bnofollow\b/i.test(element.attributes.rel ?? '') ? 'it may change data: it is marked nofollow' : undefined;
}

/** The class names, ids and attribute names by which `script` selects elements shortly before it calls `confirm()`. */
export function findGuardedNames(script: string): string[] {
  return [...script.matchAll(CONFIRM_CALL)].flatMap(({ index }) =>
    [...script.slice(Math.max(0, index - HANDLER_CHARS), index).matchAll(SELECTOR_CALL)].flatMap((match) => {
      if (match[5]) return `data-${splitWords(match[5]).join('-')}`;
      // In each selector of a list, the last compound that has more than a tag name is the most specific.
      return (match[2] ?? match[4] ?? '').split(',').flatMap((selector) => {
        const compounds = selector.trim().split(/[\s>+~]+/);
        const compound = compounds.findLast((candidate) => /[.#[]/.test(candidate)) ?? compounds.at(-1) ?? '';
        return compound.match(/(?<=[.#[])(?!href\b|class\b)[\w-]+|^[\w-]+$/g) ?? [];
      });
    }),
  );
}

function isConfirmGuarded({ attributes, ancestors }: LinkElement, guardedNames?: Set<string>): boolean {
  if (/confirm/i.test([...Object.keys(attributes), attributes.class].join())) return true;
  return [attributes, ...ancestors].some((candidate) =>
    Object.entries(candidate).some(([name, value]) => {
      if (CLICK_HANDLER.test(name)) return value.search(CONFIRM_CALL) >= 0;
      const names = name === 'class' || name === 'id' ? value.split(/\s+/) : name.startsWith('data-') ? [name] : [];
      return names.some((each) => guardedNames?.has(each));
    }),
  );
}

function isScriptHandled({ attributes }: LinkElement): boolean {
  return Object.entries(attributes).some(([name, value]) =>
    CLICK_HANDLER.test(name)
      ? /\breturn\b(?!\s*true)|preventDefault/.test(value)
      : METHOD_ATTRIBUTE.test(name) && !/^(get|false)$/i.test(value),
  );
}

function hasIdentifier({ pathname, searchParams }: URL): boolean {
  // The month and day of `/archive/2024/05/17` identify no record.
  const segments = pathname.replace(/\/(19|20)\d\d(\/\d\d?){1,2}(?=\/|$)/, '').split('/');
  return (
    segments.some((segment) => IDENTIFIER.test(segment)) ||
    [...searchParams.keys()].some((name) => /^(\w?id|uuid)$/.test(splitWords(name).at(-1) ?? ''))
  );
}

function hasActionQuery(url: URL): boolean {
  return [...url.searchParams].some(([name, value]) => {
    const [nameWords, valueWords] = [splitWords(name), splitWords(value)];
    if (COMMAND_PARAMETER.test(name) && value && !READ_COMMANDS.has(valueWords[0] ?? '')) return true;
    if (nameWords.some((word) => ACTION_VERBS.has(word))) return true;
    // `start` is a pagination offset.
    if (AMBIGUOUS_VERBS.has(nameWords[0] ?? '') && name !== 'start' && IDENTIFIER.test(value)) return true;
    // Front controllers pass the route as a value, as in `?r=note/delete`.
    const isCommand = !SEARCH_PARAMETER.test(name) && valueWords.length <= MAX_COMMAND_WORDS;
    return isCommand && valueWords.some((word) => ACTION_VERBS.has(word));
  });
}

function hasActionPath(url: URL): boolean {
  const hasTarget = hasIdentifier(url);
  if (!hasTarget && !url.search && STATIC_PAGE.test(url.pathname)) return false;
  return url.pathname.split('/').some((segment) => {
    const words = splitWords(percentDecode(segment).replace(/\.\w+$/, ''));
    if (words.length > (hasTarget || url.search ? MAX_COMMAND_WORDS : 2)) return false;
    const hasAmbiguousVerb = hasTarget && words.length <= 3 && AMBIGUOUS_VERBS.has(words[0] ?? '');
    return hasAmbiguousVerb || words.some((word) => ACTION_VERBS.has(word));
  });
}

function hasActionLabel(url: URL, { label, attributes }: LinkElement): boolean {
  const hasTarget = hasIdentifier(url) || url.search !== '';
  if (!hasTarget && STATIC_PAGE.test(url.pathname)) return false;
  if (/^\s*[×✕✖✗❌🗑]\ufe0f?\s*$/u.test(label)) return true;
  return [label, attributes.title, attributes['aria-label']].some((text = '') => {
    const words = splitWords(text);
    const [verb = ''] = words;
    if (/^(log|sign) ?(out|off)$/.test(words.join(' '))) return true;
    if (AMBIGUOUS_VERBS.has(verb)) return hasTarget && (words.length === 1 || verb === 'mark');
    return ACTION_VERBS.has(verb) && words.length <= (hasTarget ? MAX_COMMAND_WORDS : 1);
  });
}
