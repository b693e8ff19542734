import { expect, test } from 'vitest';
import { findGuardedNames, getActionReason } from '../../native-host/tools/mirror/action-links.ts';
import { parsePage } from '../../native-host/tools/mirror/html.ts';

function classifyLink(markup) {
  const html = markup.startsWith('<') ? markup : `<a href="${markup}">Link</a>`;
  const { references, inlineScripts } = parsePage(html, new URL('https://site.example/'), false);
  const [{ url, element }] = references;
  return getActionReason(url, element, new Set(inlineScripts.flatMap(findGuardedNames)));
}

test.for([
  '/index.php?title=Den&action=rollback&from=Fox',
  '/post.php?post=7&_wpnonce=abc',
  '/?delete=7',
  '/index.php?r=note/delete',
  '/notes/7/delete',
  '/deleteNote.php?n=7',
  '/notes/7/archive',
  '/cart/add?product_id=7',
  '/sign_out',
  '<a href=/n/7>Löschen</a>',
  '<a href=/n/7><img alt="Remove this note"></a>',
  '<a href=/n/7>×</a>',
  '<a href=/n/7 data-turbo-confirm=Sure>Go</a>',
  '<a href=/n/7 hx-delete=/n/7>Go</a>',
  '<a href=/n/7 onclick="return ask()">Go</a>',
  '<a href=/n/7 rel=nofollow>Go</a>',
  `<p onclick="return confirm('Sure?')"><a href=/n/7>Go</a>`,
  `<a href=/n/7 class=zap>Go</a><script>$(document).on('click', '#list .zap', () => confirm('Sure?'))</script>`,
])('%s may act', (markup) => expect(classifyLink(markup)).toBeDefined());

test.for([
  '/index.php?title=Den&action=history',
  '/watch?v=abc',
  '/archive/2024/05/',
  '/blog/2024/how-to-delete-a-branch',
  '/search?q=delete&start=10&pageToken=abc',
  '/items/7',
  '/catalog-output',
  '<a href=/api/delete.html>delete</a>',
  '<a href=/guide/accounts>Delete an account</a>',
  '<a href=/guide onclick="track(this)" data-method=get>Start</a>',
  `<p id=list><a href=/n/7>Note</a><script>$('#list .zap').click(() => confirm('Sure?'))</script>`,
])('%s is followed', (markup) => expect(classifyLink(markup)).toBeUndefined());
