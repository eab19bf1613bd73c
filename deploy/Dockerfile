# A relay. From the top of the repository: docker build -f deploy/Dockerfile -t farhand-relay .

FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /out/farhand ./cmd/farhand && mkdir /out/state

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/farhand /farhand
COPY --from=build --chown=65532:65532 /out/state /state
USER 65532:65532
ENV FARHAND_HOME=/state
VOLUME /state
EXPOSE 8766
ENTRYPOINT ["/farhand", "relay"]
CMD ["--listen", ":8766"]
