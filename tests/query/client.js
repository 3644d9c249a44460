// A client that knows only the .proto files. Usage: node client.js PROTOS ADDRESS TOKEN USER TEXT
const { promisify } = require("node:util");
const grpc = require("@grpc/grpc-js");
const loader = require("@grpc/proto-loader");

const [protos, address, token, user, text] = process.argv.slice(2);
const definition = loader.loadSync("datot/v1/query.proto", { includeDirs: [protos], longs: Number });
const { Query } = grpc.loadPackageDefinition(definition).datot.v1;
const client = new Query(address, grpc.credentials.createInsecure(), { "grpc.enable_http_proxy": 0 });

const credentials = new grpc.Metadata();
credentials.set("authorization", `Bearer ${token}`);
const soon = () => ({ deadline: Date.now() + 30_000 });
const call = (method, request, metadata = credentials) =>
  promisify(client[method]).call(client, request, metadata, soon());
const codeOf = (promise) => promise.then(() => "OK", (error) => grpc.status[error.code]);

async function main() {
  const answers = {
    interests: await call("Interests", { user }),
    batch: await call("BatchInterests", { users: [user, "nobody"] }),
    infer: await call("Infer", { text }),
    audience: await client.Audience({ topics: [0] }, credentials, soon()).toArray(),
    unknownUser: await codeOf(call("Interests", { user: "nobody" })),
    noToken: await codeOf(call("Info", {}, new grpc.Metadata())),
  };
  console.log(JSON.stringify(answers));
}

main().finally(() => client.close());
