package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/firn/firn/internal/app/access"
	"github.com/firn/firn/internal/app/server/reload"
	"github.com/firn/firn/internal/app/server/service"
)

var (
	tokenRequests = counter("token_requests_total", "Requests with a token of this name.", "token", "purpose")
	tokenRefusals = counter("token_refusals_total", "Requests that the token's limits did not allow.", "token", "purpose", "code")
	tokenIDs      = counter("token_ids_total", "IDs handed out for a token of this name.", "token")

	reloadFailing  = gauge("reload_failing", "1 while a file is bad, so that what was read earlier stays in force.", "what")
	certificateEnd = gauge("certificate_end_timestamp_seconds", "When the certificate in force ends.")
)

func collectTokens(out chan<- prometheus.Metric, svc *service.Service) {
	for purpose, guard := range map[string]*access.Guard{"issuing": svc.Token, "admin": svc.AdminToken} {
		for _, usage := range guard.Usage() {
			tokenRequests.send(out, float64(usage.Requests), usage.Name, purpose)
			tokenRefusals.send(out, float64(usage.Forbidden), usage.Name, purpose, service.Forbidden.String())
			if guard == svc.Token {
				tokenRefusals.send(out, float64(usage.RateLimited), usage.Name, purpose, service.RateLimited.String())
				tokenIDs.send(out, float64(usage.IDs), usage.Name)
			}
		}
	}
}

func collectSecrets(out chan<- prometheus.Metric, secrets *reload.Secrets) {
	if secrets == nil {
		return
	}
	tokensFail, certificateFails := secrets.Failing()
	reloadFailing.send(out, oneIf(tokensFail), "tokens")
	if certificate := secrets.Certificate(); certificate != nil {
		reloadFailing.send(out, oneIf(certificateFails), "certificate")
		certificateEnd.send(out, float64(certificate().Leaf.NotAfter.Unix()))
	}
}
