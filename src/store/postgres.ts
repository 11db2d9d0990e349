import type { Sql, TransactionSql } from 'postgres';
import { systemCode } from '../core/errors.ts';
import type { Database, Statement } from './database.ts';
import { CREATE_VERSION_TABLE, migrationsFrom, READ_VERSION } from './migrations.ts';

/** "tare" in ASCII: the advisory lock under which replicas that start together migrate one at a time. */
const MIGRATION_LOCK = 0x74617265;
/** Seconds. A database that is down must fail a call soon, not hold it. */
const WAIT = { connect: 5, query: 15, close: 5 };

class GuardFailed extends Error {
  readonly index: number;

  constructor(index: number) {
    super('a guard gave no row');
    this.index = index;
  }
}

async function connect(url: string): Promise<Sql> {
  const { default: postgres } = await import('postgres').catch((error) => {
    if (systemCode(error) !== 'ERR_MODULE_NOT_FOUND') throw error;
    throw new Error('it needs the optional package `postgres`; install it beside tare');
  });
  // Notices would go to stdout, which belongs to the protocol.
  return postgres(url, { connect_timeout: WAIT.connect, query_timeout: WAIT.query, backoff: () => 0.1, onnotice() {} });
}

const migrate = (pool: Sql) =>
  pool.begin(async (tx) => {
    await tx`SELECT pg_advisory_xact_lock(${MIGRATION_LOCK})`;
    await tx.unsafe(CREATE_VERSION_TABLE);
    const [row] = await tx.unsafe(READ_VERSION);
    for (const step of migrationsFrom(Number(row?.version))) await tx.unsafe(step);
  });

export async function openPostgres(url: string): Promise<Database> {
  const pool = await connect(url);
  const close = () => pool.end({ timeout: WAIT.close });
  try {
    await migrate(pool);
  } catch (error) {
    await close();
    throw error;
  }

  const run = (on: Sql | TransactionSql, { sql, values }: Statement) => on.unsafe(sql, [...values], { prepare: true });

  async function runAll(on: Sql | TransactionSql, statements: readonly Statement[]): Promise<void> {
    for (const [index, statement] of statements.entries()) {
      if ((await run(on, statement)).length === 0 && statement.guard) throw new GuardFailed(index);
    }
  }

  async function transact(statements: readonly Statement[]): Promise<number> {
    try {
      await (statements.length === 1 ? runAll(pool, statements) : pool.begin((tx) => runAll(tx, statements)));
      return -1;
    } catch (error) {
      if (error instanceof GuardFailed) return error.index;
      throw error;
    }
  }

  return { query: (statement) => run(pool, statement), transact, close };
}
