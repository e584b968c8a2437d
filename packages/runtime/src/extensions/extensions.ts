import { builtPath, errorMessage } from '@brine/host';
import {
  type AnyFunction,
  type AnyState,
  allExtensionFolders,
  type Context,
  type Declaration,
  type ExtensionFile,
  type ExtensionKind,
  type Extensions,
  extensionFiles,
  extensionFolders,
  filesIn,
  type PythonTemplate,
} from '@brine/plugin';
import { loadPython, PythonJob, renderPython } from '@brine/python';
import { compareText, type Dict, truthy, type Value } from '@brine/values';
import { asPyError } from '../call.ts';
import { PluginLoader } from './javascript.ts';
import { absent } from './registry.ts';
import { PYTHON_SERVICES, runnerLink } from './services.ts';
import { Shelf } from './shelf.ts';

type FunctionKind = Exclude<ExtensionKind, 'states'>;

/** One job's extensions. It does nothing until a name is looked up, and starts Python only to load a Python file. */
export class JobExtensions implements Extensions {
  private readonly opts: Dict;
  private readonly root: () => Context;
  private readonly shelves = new Map<ExtensionKind, Shelf<Declaration>>();
  private plugins: PluginLoader | undefined;
  private job: PythonJob | undefined;

  /** `root` gives the job's own context, in which files are loaded. */
  constructor(opts: Dict, root: () => Context) {
    this.opts = opts;
    this.root = root;
  }

  shelf(kind: 'states'): Shelf<AnyState>;
  shelf(kind: FunctionKind): Shelf<AnyFunction>;
  shelf(kind: ExtensionKind): Shelf<Declaration> {
    let shelf = this.shelves.get(kind);
    if (!shelf) {
      shelf = new Shelf({
        own: () => extensionFiles(this.opts, kind),
        installed: () => this.installed(kind),
        load: (file) => this.load(kind, file),
      });
      this.shelves.set(kind, shelf);
    }
    return shelf;
  }

  find(kind: FunctionKind, name: string, isBuiltIn = false): AnyFunction | undefined {
    const shelf = this.shelf(kind);
    return shelf.find(name, isBuiltIn) ?? (isBuiltIn ? undefined : absent(shelf, name));
  }

  names(kind: FunctionKind): string[] {
    return [...new Set(this.shelf(kind).names())].sort(compareText);
  }

  renderPython(context: Context, template: PythonTemplate): Value {
    return renderPython(this.python, context, template);
  }

  reload(): void {
    this.shelves.clear();
    this.plugins = undefined;
    this.job?.reload();
  }

  keep(): void {
    this.python.keep();
  }

  private get python(): PythonJob {
    this.job ??= new PythonJob({
      opts: this.opts,
      program: builtPath('python/main.py'),
      services: PYTHON_SERVICES,
      utils: extensionFolders(this.opts, 'utils'),
      roots: allExtensionFolders(this.opts),
      print: (context, line) => (context.scratch(runnerLink).runner ?? { print: logged(context) }).print(line),
      explain: asPyError,
    });
    return this.job;
  }

  /** Salt's own grains are not names that Brine lacks, and a daemon must know its returners without Python. */
  private installed(kind: ExtensionKind): ExtensionFile[] {
    if (!truthy(this.opts.get('python_long_tail')) || kind === 'grains' || kind === 'returners') return [];
    return filesIn(this.python.run(this.root(), 'installed_folders', [kind]) as string[]);
  }

  private load(kind: ExtensionKind, { path }: ExtensionFile): Declaration[] | string {
    const context = this.root();
    const { retcode } = context.job;
    try {
      if (!path.endsWith('.py')) {
        this.plugins ??= new PluginLoader();
        return this.plugins.definitionsIn(path, kind);
      }
      const loaded = loadPython(this.python, context, kind, path);
      return loaded === '' ? `the __virtual__ of ${path} gives no reason` : loaded;
    } catch (error) {
      const message = errorMessage(error);
      // A module whose library is not installed on this host is nothing unusual.
      const isUsual = /^(?:ModuleNotFound|Import)Error$/.test(asPyError(error).kind);
      context.log.log(isUsual ? 'debug' : 'error', `Cannot load ${path}: ${message}`);
      return `${path} cannot be loaded: ${message}`;
    } finally {
      context.job.retcode = retcode;
    }
  }
}

function logged({ log }: Context): (line: string) => void {
  return (line) => log.info(`Python printed: ${line}`);
}
