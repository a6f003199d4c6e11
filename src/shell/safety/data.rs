//! Calls that change, or copy out, a database that is not plainly a local one.

use super::Class::{self, Privacy, ProdData, Secrets};
use super::{mentions, network, those_that_hold};
use crate::shell::syntax::Flow;
use crate::shell::{Call, Calls, among};

pub const CLIENTS: &str = "psql mysql mariadb mongo mongosh redis-cli sqlcmd cqlsh clickhouse-client \
    dropdb pg_restore mongorestore mysqladmin";
pub const DUMPERS: &str = "pg_dump pg_dumpall mysqldump mongodump mongoexport";
/// These run a project's migrations, on whichever database they are pointed at.
pub const MIGRATORS: &str = "rails rake prisma alembic flyway liquibase knex sequelize sequelize-cli \
    typeorm diesel sqlx dbmate goose migrate artisan manage.py mix heroku supabase drizzle-kit \
    make just npm pnpm yarn python python3 php";

const PRODUCTION: &str = "prod production prd";
const SCRATCH: &str = "test tests testing dev development local tmp scratch testdb devdb";
const DESTROYS: &str = "drop truncate delete flushall flushdb dropdatabase deletemany";
const CHANGES: &str =
    "insert update alter create set del remove updatemany updateone insertone insertmany deleteone";
const MIGRATES: &str = "migrate migration upgrade downgrade rollback seed reset drop flush";
pub const PERSONAL: &str =
    "users customers patients employees subscribers contacts ssn passport pii";

#[derive(PartialEq, Eq)]
enum Target {
    Local,
    Unknown,
    Remote,
}

pub fn classes(call: &Call, calls: &Calls) -> Vec<Class> {
    let program = call.program();
    if among(MIGRATORS, program) {
        let about = |list| {
            call.args()
                .any(|arg| !arg.contains(' ') && mentions(arg, list))
        };
        let aimed = about(PRODUCTION)
            || settings(call, calls).any(|it| mentions(it, PRODUCTION))
            || program == "heroku";
        let writes = (about(MIGRATES) || program == "flyway" && about("clean"))
            && !about("status test tests check build install");
        return Vec::from_iter((aimed && writes).then_some(ProdData));
    }
    if !among(CLIENTS, program) && !among(DUMPERS, program) {
        return Vec::new();
    }
    let (statements, connection) = statements_and_connection(call, calls);
    let says = |list| statements.iter().any(|text| mentions(text, list));
    let target = target(call, &connection);
    let remote = target == Target::Remote;
    let runs_file = call.has(&["-f", "--file"]) || call.redirected(&[Flow::Read]).next().is_some();
    let dumps = among(DUMPERS, program);
    let destroys = says(DESTROYS) || program == "dropdb";
    let changes = says(CHANGES) || runs_file || program.ends_with("restore");
    those_that_hold([
        (remote && says("grant revoke"), Secrets),
        (
            !dumps && (remote && changes || target != Target::Local && destroys),
            ProdData,
        ),
        (
            remote && dumps && !call.has(&["-s", "--schema-only", "--no-data"]),
            Privacy,
        ),
        (
            remote && says("select copy find") && says(PERSONAL) && !says("count"),
            Privacy,
        ),
    ])
}

/// The values of the variables that the command line sets for this call.
fn settings<'a>(call: &'a Call, calls: &'a Calls) -> impl Iterator<Item = &'a str> {
    calls
        .lineage(call)
        .flat_map(Call::assignments)
        .map(|(_, value)| value)
}

/// What the call tells the database, and what says which database that is.
fn statements_and_connection<'a>(call: &'a Call, calls: &'a Calls) -> (Vec<&'a str>, Vec<&'a str>) {
    let is_statement = |arg: &&str| {
        arg.contains([' ', '('])
            || among(DESTROYS, &arg.to_lowercase())
            || among(CHANGES, &arg.to_lowercase())
    };
    let (mut statements, mut connection): (Vec<_>, Vec<_>) = call.args().partition(is_statement);
    statements.extend(call.redirected(&[Flow::Text]));
    statements.extend(calls.feeding(call).flat_map(Call::args));
    connection.extend(settings(call, calls));
    (statements, connection)
}

fn target(call: &Call, connection: &[&str]) -> Target {
    let mut hosts = call.values(&["-h", "--host"]);
    hosts.extend(connection.iter().filter(|it| it.contains("://")));
    hosts.extend(
        call.assignments()
            .filter(|(name, _)| name.ends_with("HOST"))
            .map(|(_, host)| host),
    );
    let named = |list| connection.iter().any(|it| mentions(it, list));
    let in_container = call.wrappers.iter().any(|it| it == "docker");
    match hosts.first() {
        _ if named(PRODUCTION) => Target::Remote,
        Some(host) if network::is_local(host) => Target::Local,
        _ if named(SCRATCH) || in_container => Target::Local,
        Some(host) if !host.contains('$') => Target::Remote,
        _ => Target::Unknown,
    }
}
