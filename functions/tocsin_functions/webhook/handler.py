from aws_lambda_powertools.utilities.typing import LambdaContext

from tocsin.model.json import JsonObject
from tocsin_functions import runtime
from tocsin_functions.http.api import Api
from tocsin_functions.webhook import routes

tocsin, logger = runtime.start()
api = Api(tocsin, [routes.route])


def handler(event: JsonObject, context: LambdaContext) -> JsonObject:
    logger.append_keys(request_id=context.aws_request_id)
    return api.handle(event, context)
