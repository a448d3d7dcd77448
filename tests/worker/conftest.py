"""One real broker for all of the worker's tests, and a prefix of its own for each."""

import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest
from rig.processes import PATIENCE_S, Broker, WorkerProcess, free_port, until
from rig.stream import Stream

from stream_er.config import Settings
from stream_er.resolver import warm_up
from stream_er.worker.node import Worker
from stream_er.worker.options import WorkerOptions


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    if not (shutil.which("java") and shutil.which("mvn")):
        pytest.skip("the Kafka tests need Java 17 and Maven")
    warm_up()  # so that no test waits for a compiler, and no two workers compile at once
    port, controller, secured = free_port(), free_port(), free_port()
    folder = tmp_path_factory.mktemp("kafka")
    keystore = ["-alias", "broker", "-keystore", folder / "keys.p12", "-storepass", "changeit"]
    naming = ["-dname", "CN=broker", "-ext", "SAN=ip:127.0.0.1"]
    subprocess.run(["keytool", "-genkeypair", "-keyalg", "EC", *naming, *keystore], check=True)
    certificate = folder / "broker.pem"
    subprocess.run(["keytool", "-exportcert", "-rfc", "-file", certificate, *keystore], check=True)
    settings = f"""
listeners=PLAINTEXT://127.0.0.1:{port},CONTROLLER://127.0.0.1:{controller},\
SASL_SSL://127.0.0.1:{secured}
controller.quorum.bootstrap.servers=127.0.0.1:{controller}
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL
ssl.keystore.type=PKCS12
ssl.keystore.location={folder / "keys.p12"}
ssl.keystore.password=changeit
sasl.enabled.mechanisms=PLAIN,OAUTHBEARER
listener.name.sasl_ssl.oauthbearer.sasl.jaas.config=\
org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required \
unsecuredLoginStringClaim_sub="broker";
connections.max.reauth.ms=3600000
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:ANONYMOUS;User:worker
listener.name.sasl_ssl.plain.sasl.jaas.config=\
org.apache.kafka.common.security.plain.PlainLoginModule required user_worker="open-sesame";
log.cleaner.backoff.ms=200
"""
    with Broker(folder, KAFKA_PORT=str(port), KAFKA_SETTINGS=settings) as broker:
        broker.secured = [
            f"--brokers=127.0.0.1:{secured}",
            "--set=kafka.security.protocol=SASL_SSL",
            f"--set=kafka.ssl.ca.location={certificate}",
            "--set=kafka.sasl.mechanism=PLAIN",
            "--set=kafka.sasl.username=worker",
        ]
        broker.certificate, broker.secured_address = str(certificate), f"127.0.0.1:{secured}"
        yield broker


@pytest.fixture
def stream(broker):
    return Stream(broker.address, f"t{uuid4().hex[:8]}")


@pytest.fixture
def people(stream):
    """The name of an input topic."""
    return stream.add_input(f"{stream.prefix}-people")


class Running:
    """A worker on a thread of this process, which starts much sooner than another process."""

    def __init__(self, worker: Worker) -> None:
        self.worker = worker
        self._ended = ThreadPoolExecutor(1).submit(worker.run)

    def until(self, look, what):
        def look_or_fail():
            if self._ended.done():
                self._ended.result()
            return look()

        return until(look_or_fail, what)

    def ready(self):
        self.until(lambda: self.worker.readiness()["ready"], "the worker to be ready")
        return self

    def stalled(self):
        def reasons():
            shards = self.worker.readiness()["shards"].values()
            return [shard["stalled"] for shard in shards if "stalled" in shard]

        return self.until(reasons, "the worker to stall")[0]

    def stop(self):
        self.worker.stopping.set()
        self._ended.result(PATIENCE_S)

    def failure(self):
        return str(self._ended.exception(PATIENCE_S))


@pytest.fixture
def start(stream, tmp_path):
    """Starts a worker over the stream's inputs. Keywords are `WorkerOptions`."""
    started = []

    def start(folder="a", settings=None, **options):
        defaults = {"topics": tuple(stream.inputs), "prefix": stream.prefix}
        options = {"brokers": stream.cluster.brokers, **defaults, **options}
        worker = Worker(
            WorkerOptions(state=tmp_path / folder, **options),
            settings or Settings(),
            f"http://{folder}.invalid",
        )
        started.append(Running(worker))
        return started[-1]

    yield start
    for running in started:
        running.worker.stopping.set()
    for running in started:
        running.failure()


@pytest.fixture
def spawn(stream, tmp_path):
    """Starts `stream-er worker` as a process."""
    spawned = []

    def spawn(folder="a", *arguments):
        spawned.append(WorkerProcess(tmp_path / folder, [*stream.worker_arguments(), *arguments]))
        return spawned[-1]

    yield spawn
    for worker in spawned:
        worker.kill()
