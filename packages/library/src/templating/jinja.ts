import { type Context, defineFunction, InvocationError, param } from '@brine/plugin';
import { dict, type Value } from '@brine/values';

/** The value that a Jinja statement binds, reduced to what JSON can hold. The path is a variable, never source text. */
function evaluate(context: Context, statement: string, path: string): Value {
  const request = {
    source: `{% ${statement} %}{{ imported | tojson }}`,
    saltenv: 'base',
    variables: dict({ imported_path: path }),
  };
  return context.renderer.renderData(request, 'jinja|json').data;
}

const loadMap = defineFunction({
  name: 'jinja.load_map',
  doc: 'Gives a variable that a template such as `map.jinja` sets, as this minion would see it.',
  params: { path: param.text(), value: param.text() },
  run(context, { path, value }) {
    if (!/^[\p{L}_][\p{L}\p{N}_]*$/u.test(value)) throw new InvocationError(`'${value}' is not the name of a variable`);
    return evaluate(context, `from imported_path import ${value} as imported with context`, path);
  },
});

const importers = ['yaml', 'json'].map((format) =>
  defineFunction({
    name: `jinja.import_${format}`,
    doc: `Gives the data that the tag \`import_${format}\` reads from a file of the state tree.`,
    params: { path: param.text() },
    run: (context, { path }) => evaluate(context, `import_${format} imported_path as imported`, path),
  }),
);

export const jinjaFunctions = [loadMap, ...importers];
