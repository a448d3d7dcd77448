"""`stream-er calibrate`"""

import click


@click.command()
def command() -> None:
    """Measure the optimizer's cost constants on this machine.

    Prints them as TOML, for the file that --config reads.
    """
    import tomli_w

    from stream_er.cli._calibration import calibrate

    click.echo(tomli_w.dumps({"optimizer": calibrate()}), nl=False)
