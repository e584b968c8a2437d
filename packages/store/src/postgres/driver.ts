// Built as `dist/postgres-driver.cjs`, which only a process that connects loads.
export { Client, types } from 'pg';
