import { readFile } from 'node:fs/promises';
import { parsers } from 'prettier/plugins/markdown';

function flatten(node) {
  return [node, ...(node.children ?? []).flatMap(flatten)];
}

/** The anchors that GitHub gives to a page's headings. */
function anchorsOf(headings) {
  const anchors = new Set();
  for (const heading of headings) {
    const slug = flatten(heading)
      .map((node) => (node.type === 'html' ? '' : (node.value ?? '')))
      .join('')
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-');
    let anchor = slug;
    for (let repeat = 1; anchors.has(anchor); repeat++) anchor = `${slug}-${repeat}`;
    anchors.add(anchor);
  }
  return anchors;
}

/** A Markdown page's TypeScript blocks, links and anchors. */
export async function readPage(path) {
  const nodes = flatten(await parsers.markdown.parse(await readFile(path, 'utf8'), {}));
  const ofType = (...types) => nodes.filter((node) => types.includes(node.type));
  return {
    blocks: ofType('code')
      .filter(({ lang }) => lang === 'ts' || lang === 'typescript')
      .map(({ value, position }) => ({ path, line: position.start.line + 1, code: value })),
    links: ofType('link', 'image', 'definition').map(({ url, position }) => ({
      path,
      line: position.start.line,
      url,
    })),
    anchors: anchorsOf(ofType('heading')),
  };
}
