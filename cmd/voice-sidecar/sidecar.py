# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "faster-whisper>=1.2,<2",
#   "piper-tts>=1.3,<2",
#   "python-multipart",
#   "starlette",
#   "uvicorn",
# ]
# ///
"""Serves OpenAI's transcription and speech routes from local models."""

import argparse

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

import engines

MAX_BODY = 25 << 20
MAX_INPUT = 4096


def check_size(request: Request) -> None:
    length = request.headers.get("content-length")
    if length is None or "transfer-encoding" in request.headers:
        raise HTTPException(411, "the request needs a Content-Length")
    if int(length) > MAX_BODY:
        raise HTTPException(413, f"the request is over {MAX_BODY >> 20} MiB")


async def transcriptions(request: Request) -> Response:
    check_size(request)
    async with request.form(max_files=1) as form:
        file, language = form.get("file"), form.get("language") or None
        if not isinstance(file, UploadFile):
            raise HTTPException(400, "file is missing")
        model = request.app.state.transcription
        return JSONResponse(
            await run_in_threadpool(engines.transcribe, model, file.file, language)
        )


async def speech(request: Request) -> Response:
    check_size(request)
    try:
        body = await request.json()
        text, response_format = (
            body["input"].strip(),
            str(body.get("response_format", "wav")),
        )
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise HTTPException(
            400, "the body must be a JSON object with the text as input"
        ) from error
    if len(text) > MAX_INPUT or not any(c.isalnum() for c in text):
        raise HTTPException(
            400, f"input must hold words, in at most {MAX_INPUT} characters"
        )
    if response_format not in engines.FORMATS:
        raise HTTPException(400, "response_format must be wav or opus")
    audio = await run_in_threadpool(
        engines.speak, request.app.state.speech, text, response_format
    )
    return Response(audio, media_type=engines.FORMATS[response_format][2])


async def status(request: Request) -> Response:
    state = request.app.state
    models = {"transcription": state.transcription, "speech": state.speech}
    return JSONResponse(
        {
            job: {
                "model": model.name,
                "ready": not model.problem,
                "problem": model.problem,
            }
            for job, model in models.items()
        }
    )


async def refusal(_: Request, error: HTTPException) -> Response:
    return JSONResponse({"error": {"message": error.detail}}, error.status_code)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument(
        "--host", default="127.0.0.1", help="where to listen; there is no login"
    )
    parser.add_argument("--port", type=int, default=18793, help="the port")
    parser.add_argument(
        "--whisper", default="small", help="a size, a hub repository or a folder"
    )
    parser.add_argument(
        "--voice", default="en_US-ljspeech-medium", help="a Piper name or a path"
    )
    args = parser.parse_args()

    app = Starlette(
        routes=[
            Route("/v1/audio/transcriptions", transcriptions, methods=["POST"]),
            Route("/v1/audio/speech", speech, methods=["POST"]),
            Route("/v1/audio/status", status),
        ],
        exception_handlers={HTTPException: refusal},
    )
    app.state.transcription = engines.Model(args.whisper, engines.load_whisper)
    app.state.speech = engines.Model(args.voice, engines.load_piper)
    uvicorn.run(app, host=args.host, port=args.port)


if __name__ == "__main__":
    main()
