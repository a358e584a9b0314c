class AwsError(Exception):
    """An error as an AWS API reports it."""

    def __init__(self, code: str, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.code = code
        self.status = status
