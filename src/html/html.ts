/** Markup that is safe to send. Only the `html` tag makes it, so any other text on a page has been escaped. */
class Html {
  readonly #markup: string;

  constructor(markup: string) {
    this.#markup = markup;
  }

  toString(): string {
    return this.#markup;
  }
}

export type { Html };

/** What a template accepts. `false`, null and undefined render as nothing, so a value can be made conditional. */
export type Content = Html | string | number | false | null | undefined | readonly Content[];

/** A template tag that escapes every value, for text and for attributes in double quotes. It does not check URLs. */
export function html(markup: TemplateStringsArray, ...values: Content[]): Html {
  return new Html(markup.reduce((all, part, index) => all + render(values[index - 1]) + part));
}

function render(content: Content): string {
  if (content instanceof Html) return content.toString();
  if (Array.isArray(content)) return content.map(render).join('');
  if (content === false || content === null || content === undefined) return '';
  return String(content).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** An inline style element. Every `<` in the CSS is escaped, so that it cannot end the element. */
export function styleElement(css: string): Html {
  return new Html(`<style>${css.replaceAll('<', '\\3c ')}</style>`);
}
