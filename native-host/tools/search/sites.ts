/** Resolves site names and macros to search URLs. */
import { quote, ReynardError } from '../../protocol/errors.ts';
import { SEARCH_SITES, type SearchSite, SITE_NAMES, type SiteName } from '../../protocol/search-sites.ts';
import type { Settings } from '../../protocol/settings.ts';
import { findClosestChoice } from '../../protocol/validation.ts';

const ALIASES = new Map([
  ['x', 'twitter'],
  ['reddit_subreddit', 'subreddit'],
]);

/** Normalizes `text`, a site name or a macro, to a site name. */
export function normalizeSiteName(text: string): string {
  const name = text
    .trim()
    .toLowerCase()
    .replace(/^@|_search$/g, '');
  return ALIASES.get(name) ?? name;
}

export function getResultLayout(site: SiteName): SearchSite['layout'] {
  return (SEARCH_SITES[site] as SearchSite).layout;
}

export function getSiteOrigin(site: SiteName, { siteOrigins }: Pick<Settings, 'siteOrigins'>): string {
  const key = `${site === 'subreddit' ? 'reddit' : site}=`;
  return new URL(
    siteOrigins.findLast((entry) => entry.startsWith(key))?.slice(key.length) ?? SEARCH_SITES[site].urlTemplate,
  ).origin;
}

export function buildSearchUrl(site: SiteName, query: string, settings: Pick<Settings, 'siteOrigins'>): URL {
  let searchTerms = query.trim().toWellFormed();
  if (site === 'subreddit') searchTerms = searchTerms.replace(/^\/?r\/|\/$/g, '') || 'all';
  if (site === 'instagram') searchTerms = searchTerms.replace(/[#\s]/g, '');
  // In a URL path, a segment of only dots would resolve to another directory.
  if (/^\.*$/.test(searchTerms)) throw new ReynardError('bad-arguments', 'query must contain search terms.');
  const path = SEARCH_SITES[site].urlTemplate
    .replace(/^https:\/\/[^/]+/, '')
    .replace('{q}', encodeURIComponent(searchTerms));
  return new URL(path, getSiteOrigin(site, settings));
}

/** Builds the URL for a macro such as `@wikipedia_search`. */
export function expandMacroUrl(macro: string, query: string, settings: Pick<Settings, 'siteOrigins'>): URL {
  const site = SITE_NAMES.find((name) => name === normalizeSiteName(macro));
  if (site) return buildSearchUrl(site, query, settings);
  const macros = SITE_NAMES.map((name) => (name === 'subreddit' ? '@reddit_subreddit' : `@${name}_search`));
  throw new ReynardError(
    'bad-url',
    `There is no macro ${quote(macro, 60)}. Did you mean ${findClosestChoice(macro, macros)}?`,
  );
}
