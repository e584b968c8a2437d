import { Dict, PyError, str, type Value } from '@brine/values';

/**
 * A dict with one key as an XML document. Within a dict, scalars are attributes and containers are children;
 * a list repeats its element.
 */
export function toXml(value: Value): string {
  const root = value instanceof Dict ? [...value].at(-1) : undefined;
  if (!root || Array.isArray(root[1])) {
    throw new PyError('TemplateRuntimeError', 'Cannot render as XML: the value must be a dict that names one root');
  }
  return `<?xml version="1.0" ?>\n${element(root[0], root[1], '')}`;
}

function element(tag: Value, content: Value, indent: string): string {
  if (Array.isArray(content)) return content.map((item) => element(tag, item, indent)).join('');
  if (content === null) throw new PyError('TemplateRuntimeError', 'Value is not a dict or list. Cannot render as XML');
  const name = xmlName(tag);
  let attributes = '';
  let children = '';
  for (const [key, item] of content instanceof Dict ? content : []) {
    if (item instanceof Dict || Array.isArray(item)) children += element(key, item, `${indent} `);
    else attributes += ` ${xmlName(key)}="${escapeXml(item)}"`;
  }
  const inside = content instanceof Dict ? children && `\n${children}${indent}` : escapeXml(content);
  return `${indent}<${name}${attributes}${inside ? `>${inside}</${name}>` : '/>'}\n`;
}

function xmlName(key: Value): string {
  const name = str(key);
  if (/^[\p{L}_][\p{L}\p{N}_.:-]*$/u.test(name)) return name;
  throw new PyError('TemplateRuntimeError', `Cannot render as XML: '${name}' is not a valid name`);
}

function escapeXml(value: Value): string {
  return str(value).replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;').replaceAll('"', '&quot;');
}
