import type { ComponentChildren } from 'preact';

export interface Column<Row> {
  readonly title: ComponentChildren;
  /** `wide` columns are left out on a phone; `fill` takes the room that is left, and `fit` as little as it can. */
  readonly kind?: string;
  cell(row: Row): ComponentChildren;
}

export function Table<Row>({
  columns,
  rows,
  keyOf,
}: {
  columns: readonly Column<Row>[];
  rows: readonly Row[];
  keyOf(row: Row): string;
}) {
  return (
    <table>
      <thead>
        <tr>
          {columns.map(({ title, kind }, index) => (
            <th key={index} scope="col" class={kind}>
              {title}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={keyOf(row)}>
            {columns.map(({ cell, kind }, index) => (
              <td key={index} class={kind}>
                {cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
