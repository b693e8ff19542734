/** A single traversal of the rendered DOM, which produces every `ReadFormat`. */
import { END_MARK, FRAME_MARK, REF_MARK } from '../../../native-host/protocol/page.ts';
import {
  getElementAttribute,
  getFirstChild,
  getLocalName,
  getNextSibling,
  getNodeType,
  getRootNode,
  queryAllInTree,
} from '../dom/properties.ts';
import { findDeepElements, getFlatTreeChildren, getShadowRoot, isVisible } from '../dom/tree.ts';
import { observeRoot } from '../observers/settle.ts';
import { BlockWriter } from './blocks.ts';
import {
  getButtonText,
  getControlRole,
  getControlStates,
  getFieldValue,
  isEditor,
  isField,
  listOptions,
  SEMANTIC_SELECTOR,
} from './controls.ts';
import { escapeMarkdown, type FormatOptions, formatUrl, getHref, getImageFileName, quoteName } from './formats.ts';
import { LineBuffer, preserveSpaces, stripMarkers } from './lines.ts';
import { getAriaName, getElementText, getFallbackName, LabelIndex, normalizeWhitespace } from './names.ts';
import { CONTROL_END, protectNotation, renderNotation } from './notation.ts';
import type { DiscoveredControl } from './refs.ts';
import { getSecretLabel } from './secret-fields.ts';

const NON_RENDERED_TAGS = new Set([
  'script',
  'style',
  'noscript',
  'template',
  'head',
  'title',
  'desc',
  'defs',
  'symbol',
  'metadata',
  'annotation',
]);
/** The most common tags. Without a role or a pointer cursor, they are only containers. */
const CONTAINER_TAGS = new Set('div span p section sup sub small cite abbr time bdi dl dt dd thead tbody'.split(' '));
/** Heuristic roles. If such an element contains real controls, it is treated as their container. */
const HEURISTIC_ROLES = new Set(['clickable', 'draggable', 'listbox']);
/** The walk recurses, with up to a dozen stack frames per element. Below this depth it iterates. */
const MAX_RECURSION_DEPTH = 150;
/** Below that depth, only subtrees up to this height use recursion, and keep their lists, tables and landmarks. */
const MAX_SUBTREE_HEIGHT = 50;

/** A computed style is live, and creating one costs more than all the property reads on it. */
const styles = new WeakMap<Element, CSSStyleDeclaration>();

function getCachedStyle(element: Element): CSSStyleDeclaration {
  let style = styles.get(element);
  if (!style) {
    style = getComputedStyle(element);
    styles.set(element, style);
  }
  return style;
}

export class DomWalker {
  readonly output = new LineBuffer();
  readonly discoveredControls: DiscoveredControl[] = [];
  readonly frames: Element[] = [];
  readonly #formatOptions: FormatOptions;
  readonly #root: Element;
  readonly #blocks: BlockWriter;
  readonly #labels = new LabelIndex();
  readonly #trees = new Set<Node>();
  readonly #semanticElements = new Set<Element>();
  /** A pointer cursor is inherited, so it marks only the outermost element that has it. */
  #inheritsPointerCursor = false;
  #depth = 0;

  constructor(root: Element, style: FormatOptions) {
    this.#formatOptions = style;
    this.#root = root;
    this.#blocks = new BlockWriter(this.output, style);
    this.#indexTree(root);
    this.#visitElement(root);
  }

  /** One query of the tree of `node` is faster than calling `matches` on each element. */
  #indexTree(node: Node): void {
    const tree = getRootNode(node);
    if (this.#trees.has(tree)) return;
    this.#trees.add(tree);
    for (const element of queryAllInTree(tree, SEMANTIC_SELECTOR)) this.#semanticElements.add(element);
  }

  #visitChildren(element: Element, tag: string, style: CSSStyleDeclaration, visible: boolean): void {
    const secretLabel = getSecretLabel(element);
    if (secretLabel) this.#writeText(element.textContent?.trim() ? secretLabel : '', style);
    else if (tag === 'details' && !element.hasAttribute('open')) {
      const summary = element.querySelector(':scope > summary');
      if (summary) this.#visitElement(summary);
    } else if (tag === 'slot') {
      for (const node of getFlatTreeChildren(element)) {
        this.#indexTree(node);
        this.#visitNode(node, style, visible);
      }
    } else {
      const shadow = getShadowRoot(element, tag);
      if (shadow) {
        observeRoot(shadow);
        this.#indexTree(shadow);
      }
      for (let node = getFirstChild(shadow ?? element); node; node = getNextSibling(node))
        this.#visitNode(node, style, visible);
    }
  }

  #visitNode(node: Node, style: CSSStyleDeclaration, visible: boolean): void {
    const type = getNodeType(node);
    if (type === 1) this.#visitElement(node as Element);
    else if ((type === 3 || type === 4) && visible && !this.#blocks.omitsText)
      this.#writeText((node as Text).data, style);
  }

  #writeText(data: string, style: CSSStyleDeclaration): void {
    if (!this.#blocks.preformatted && !data.trim()) return void this.output.appendText(data && ' ');
    const text =
      this.#formatOptions.markdown && !this.#blocks.preformatted
        ? escapeMarkdown(stripMarkers(data))
        : stripMarkers(data);
    const keepsBreaks =
      this.#blocks.preformatted ||
      (text.includes('\n') && /\S[ \t]*\n\s*\S/.test(text) && style.whiteSpaceCollapse !== 'collapse');
    if (!keepsBreaks || this.#blocks.isCapturingName) return void this.output.appendText(text);
    text.split('\n').forEach((line, index) => {
      if (index) this.output.endLine();
      this.output.appendText(this.#blocks.preformatted ? preserveSpaces(line) : line);
    });
  }

  #visitElement(element: Element): void {
    if (++this.#depth === MAX_RECURSION_DEPTH) this.#walkDeepTree(element);
    else this.#walkElement(element);
    this.#depth--;
  }

  /**
   * Treats each element with a subtree above MAX_SUBTREE_HEIGHT as a plain container, preceded by its ref if it is a
   * control.
   */
  #walkDeepTree(root: Element): void {
    const deepElements = findDeepElements(root, MAX_SUBTREE_HEIGHT);
    const tasks = [() => visitElement(root)];
    const visitElement = (element: Element): void => {
      if (!deepElements.has(element)) return void this.#walkElement(element);
      const tag = getLocalName(element);
      const style = getCachedStyle(element);
      if (NON_RENDERED_TAGS.has(tag) || style.display === 'none' || style.contentVisibility === 'hidden') return;
      const visible = style.visibility === 'visible';
      if (tag === 'details' && !element.hasAttribute('open'))
        return void this.#visitChildren(element, tag, style, visible);
      if (!/^(inline|contents)/.test(style.display)) {
        this.output.endLine();
        tasks.push(() => this.output.endLine());
      }
      const role = getControlRole(
        element,
        tag,
        getElementAttribute(element, 'role') ?? undefined,
        this.#semanticElements.has(element),
      );
      if (role && visible && this.#formatOptions.controls === 'all') this.#writeControl(element, tag, role, () => {});
      const shadow = getShadowRoot(element, tag);
      if (shadow) observeRoot(shadow);
      for (const node of [...getFlatTreeChildren(element)].reverse())
        tasks.push(() => {
          this.#indexTree(node);
          if (getNodeType(node) === Node.ELEMENT_NODE) visitElement(node as Element);
          else this.#visitNode(node, style, visible);
        });
    };
    while (tasks.length) tasks.pop()?.();
  }

  #walkElement(element: Element): void {
    const tag = getLocalName(element);
    if (NON_RENDERED_TAGS.has(tag)) return;
    const style = getCachedStyle(element);
    const display = style.display;
    if (display === 'none') return;
    const inline = display === 'inline' || display === 'contents';
    if (!inline && tag === 'div' && style.contentVisibility === 'hidden') return;
    const marked = this.#semanticElements.has(element);
    const role = marked ? getElementAttribute(element, 'role')?.trim().split(' ')[0] : undefined;
    if (this.#blocks.isCell(tag, role))
      return void this.#blocks.writeCell(element, () => this.#visitContent(element, tag, style, role, marked));
    if (inline && tag !== 'br') return void this.#visitContent(element, tag, style, role, marked);
    const block = !/^(inline|ruby|math|table-cell)/.test(display) || tag === 'br';
    if (block) this.output.endLine();
    else this.output.appendText(' ');
    this.#visitContent(element, tag, style, role, marked);
    if (block) this.output.endLine();
    else this.output.appendText(' ');
  }

  #visitContent(
    element: Element,
    tag: string,
    style: CSSStyleDeclaration,
    role: string | undefined,
    marked: boolean,
  ): void {
    const visible = style.visibility === 'visible';
    const { controls, markdown } = this.#formatOptions;
    const hasPointerCursor =
      visible &&
      controls === 'all' &&
      !this.#inheritsPointerCursor &&
      !(tag === 'a' && element.hasAttribute('href')) &&
      tag !== 'html' &&
      tag !== 'body' &&
      style.cursor === 'pointer';
    if (!visible || (CONTAINER_TAGS.has(tag) && !marked && !hasPointerCursor && !markdown))
      this.#visitChildren(element, tag, style, visible);
    else this.#visitSemanticElement(element, tag, style, role, marked, hasPointerCursor);
  }

  #visitSemanticElement(
    element: Element,
    tag: string,
    style: CSSStyleDeclaration,
    role: string | undefined,
    marked: boolean,
    hasPointerCursor: boolean,
  ): void {
    const { controls } = this.#formatOptions;
    const writeChildren = (): void => this.#visitChildren(element, tag, style, true);
    const writeStructure = (): void => this.#writeStructure(element, tag, role, writeChildren);
    if (controls === 'links' && tag === 'a' && element.hasAttribute('href'))
      return void this.#writeControl(element, tag, 'link', writeChildren);
    if (controls !== 'all') return void writeStructure();
    const control = getControlRole(element, tag, role, marked) ?? (hasPointerCursor ? 'clickable' : undefined);
    if (tag === 'label' && (element as HTMLLabelElement).control)
      return void this.#writeLabel(element as HTMLLabelElement, writeChildren);
    if (control) this.#writeControl(element, tag, control, writeStructure);
    else writeStructure();
  }

  #writeStructure(element: Element, tag: string, role: string | undefined, writeChildren: () => void): void {
    const { output } = this;
    if (tag === 'img' || role === 'img') this.#writeImage(element, tag, writeChildren);
    else if (tag === 'iframe' || tag === 'frame') this.#writeFrame(element);
    else if (isField(tag)) this.#writeFieldAsText(element, tag);
    else if (tag === 'canvas' || tag === 'video' || tag === 'audio') return;
    else if (tag === 'progress' || tag === 'meter')
      output.appendText(
        this.#blocks.omitsText
          ? ''
          : ` ${tag} ${(element as HTMLMeterElement).value}/${(element as HTMLMeterElement).max} `,
      );
    else this.#blocks.writeElement(element, tag, role, writeChildren);
  }

  #writeControl(element: Element, tag: string, role: string, writeContent: () => void): void {
    const { output, discoveredControls } = this;
    const discoveredControl: DiscoveredControl = { element, role, name: '' };
    const index = discoveredControls.push(discoveredControl) - 1;
    const field = isField(tag);
    const frameCount = this.frames.length;
    // An element with a heuristic role that spans a row or a whole region keeps its structure.
    const region =
      HEURISTIC_ROLES.has(role) &&
      !field &&
      ((tag === 'tr' && this.#formatOptions.prose) ||
        element.querySelector('a[href],button,input,select,textarea,table,iframe,[role=option]'));
    const inheritedPointerCursor = this.#inheritsPointerCursor;
    this.#inheritsPointerCursor = true;
    const lines = field || region ? [] : this.#blocks.captureName(writeContent);
    const nested = discoveredControls.length > index + 1 || this.frames.length > frameCount;
    const editor = role === 'textbox' && isEditor(element);
    const contentText = nested || editor ? '' : lines.join(' ');
    const ariaName = stripMarkers(getAriaName(element));
    const labelText = field
      ? this.#labels.getLabels(element).map(getElementText).join(' ') || getButtonText(element as HTMLInputElement)
      : '';
    const name =
      ariaName ||
      contentText ||
      stripMarkers(
        normalizeWhitespace(labelText) ||
          (region ? '' : getFallbackName(element)) ||
          (field ? (element.getAttribute('name') ?? '') : ''),
      );
    discoveredControl.name = name;

    let text = `${role} ${name ? `${quoteName(name)} ` : ''}${REF_MARK}${index}${END_MARK}`;
    if (this.#formatOptions.controls === 'links') text += ` ${formatUrl(getHref(element))}`;
    else
      text +=
        protectNotation(
          this.#formatDetails(element, tag, role, name, editor && !nested ? renderNotation(lines.join('\n')) : ''),
        ) + CONTROL_END;
    const extraText = contentText || (field ? stripMarkers(getButtonText(element as HTMLInputElement)) : '');
    if (ariaName && extraText && !ariaName.includes(extraText)) text += ` ${extraText}`;
    if (region && tag === 'tr' && this.#formatOptions.prose) output.marker = `${output.indent}${text} `;
    else output.appendText(this.#formatOptions.prose ? ` ${text} ` : ` ${text}\n`);
    if (!this.#formatOptions.prose || tag === 'select' || (region && tag !== 'tr')) output.endLine();
    if (region) writeContent();
    else if (nested) output.appendText(`${lines.join(' ')} `);
    this.#inheritsPointerCursor = inheritedPointerCursor;
  }

  #formatDetails(element: Element, tag: string, role: string, name: string, editorText: string): string {
    const field = isField(tag);
    const value = field ? getFieldValue(element, tag) : editorText;
    const details = getControlStates(element, tag, role);
    if (value) details.unshift(`= ${preserveSpaces(JSON.stringify(value))}`);
    const placeholder = field && !value ? normalizeWhitespace(element.getAttribute('placeholder') ?? '') : '';
    if (placeholder && placeholder !== name) details.push(`placeholder ${quoteName(stripMarkers(placeholder))}`);
    if (tag === 'select') details.push(stripMarkers(listOptions(element as HTMLSelectElement, element === this.#root)));
    return details.length ? ` ${details.join(' ')}` : '';
  }

  #writeLabel(label: HTMLLabelElement, writeChildren: () => void): void {
    const field = label.control as HTMLElement;
    const tag = field.localName;
    const isFieldVisible = isVisible(field);
    // A styled label often substitutes for its hidden checkbox or file input.
    const substitutesForField = !isFieldVisible && field.matches('input:is([type=checkbox],[type=radio],[type=file])');
    if (substitutesForField)
      this.#writeControl(field, tag, getControlRole(field, tag, undefined, false) as string, () => {});
    const [omitsText, inheritedPointerCursor] = [this.#blocks.omitsText, this.#inheritsPointerCursor];
    this.#blocks.omitsText ||=
      (isFieldVisible || substitutesForField) &&
      isField(tag) &&
      label !== this.#root &&
      getElementText(label).length > 0 &&
      (getAriaName(field) || getElementText(label)).includes(getElementText(label));
    this.#inheritsPointerCursor = true;
    writeChildren();
    this.#blocks.omitsText = omitsText;
    this.#inheritsPointerCursor = inheritedPointerCursor;
  }

  #writeFieldAsText(element: Element, tag: string): void {
    if (this.#blocks.omitsText) return;
    const text =
      tag === 'select' ? listOptions(element as HTMLSelectElement, true) : getButtonText(element as HTMLInputElement);
    const checked = (element as HTMLInputElement).checked ? '[x]' : '';
    this.output.appendText(` ${stripMarkers([checked, getFieldValue(element, tag), text].filter(Boolean).join(' '))} `);
  }

  #writeImage(element: Element, tag: string, writeChildren: () => void): void {
    const isListFormat = !this.#formatOptions.prose;
    const isValue =
      !isListFormat &&
      !element.hasAttribute('alt') &&
      this.#blocks.inTable &&
      element.closest('td')?.textContent?.trim() === '';
    const alt =
      stripMarkers(normalizeWhitespace(element.getAttribute('alt') ?? '') || getAriaName(element)) ||
      (isValue ? getImageFileName(element as HTMLImageElement) : '');
    if (this.#blocks.isCapturingName && !this.#formatOptions.markdown)
      this.output.appendText(this.#formatOptions.controls === 'none' ? '' : ` ${alt} `);
    else if (tag === 'img' || !(isListFormat || this.#formatOptions.markdown))
      this.output.appendText(this.#formatOptions.formatImage(alt, element as HTMLImageElement));
    if (isListFormat && !this.#blocks.isCapturingName) this.output.endLine();
    if (tag !== 'img') writeChildren();
  }

  #writeFrame(element: Element): void {
    if (element.clientWidth < 2 || element.clientHeight < 2) return;
    const name = stripMarkers(normalizeWhitespace(element.getAttribute('title') ?? ''));
    const mark = `${FRAME_MARK}${this.frames.push(element) - 1}${END_MARK}`;
    this.output.endLine();
    for (const line of this.#formatOptions.landmarks
      ? [`<frame${name && ` ${quoteName(name)}`}>`, mark, '</frame>']
      : [mark])
      this.output.pushLine(protectNotation(line));
  }
}
