def learn_judgements(*a):
    pass


def train(engine):
    pass
