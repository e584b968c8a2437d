import { isatty } from 'node:tty';
import { type Dict, truthy } from '@brine/values';

const CODES = {
  BLACK: '0;30',
  DARK_GRAY: '0;1;30',
  RED: '0;31',
  LIGHT_RED: '0;1;31',
  GREEN: '0;32',
  LIGHT_GREEN: '0;1;32',
  YELLOW: '0;33',
  LIGHT_YELLOW: '0;1;33',
  BLUE: '0;34',
  LIGHT_BLUE: '0;1;34',
  MAGENTA: '0;35',
  LIGHT_MAGENTA: '0;1;35',
  CYAN: '0;36',
  LIGHT_CYAN: '0;1;36',
  LIGHT_GRAY: '0;37',
  WHITE: '0;1;37',
  ENDC: '0;0',
} as const;

export type Color = keyof typeof CODES;

/** How text is coloured, and how text from minions is made safe for a terminal. */
export class Style {
  private readonly colored: boolean;
  private readonly stripsEscapes: boolean;

  constructor(opts: Dict) {
    this.colored = wantsColor(opts);
    this.stripsEscapes = truthy(opts.get('strip_colors') ?? true);
  }

  code(color: Color): string {
    return this.colored ? `\x1b[${CODES[color]}m` : '';
  }

  /** Colours text that is already safe. */
  wrap(color: Color, text: string): string {
    return this.code(color) + text + this.code('ENDC');
  }

  paint(color: Color, text: string): string {
    return this.wrap(color, this.safe(text));
  }

  safe(text: string): string {
    return this.stripsEscapes ? text.replaceAll('\x1b', '?') : text;
  }
}

function wantsColor(opts: Dict): boolean {
  if (truthy(opts.get('force_color'))) return true;
  if (truthy(opts.get('no_color')) || process.env.NO_COLOR || truthy(opts.get('output_file'))) return false;
  return truthy(opts.get('color') ?? true) && isatty(1);
}
